"""The compiler is an optimisation: whatever happens to Numba or its cache, the answer stays."""

# ruff: noqa: E402

import functools
import inspect
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from book.conftest import NO_WHEELS

numba = pytest.importorskip("numba", reason=NO_WHEELS["numba"])

import hmmref
from hmmref import HMM, Gaussian, GaussianMixture, ImpossibleSequence, engine, normalize, textbook
from hmmref.arrays import log
from hmmref.engine import compiled, logspace, plain, scaled, viterbi
from hmmref.engine.compiled import layout
from hmmref.engine.compiled.jit import _Dispatcher, jit
from hmmref.engine.logit import derivatives
from hmmref.text import Segmenter, Tagger

RECURSIONS = [
    scaled.from_logs,
    scaled.forward_each,
    scaled.smooth_each,
    scaled.sum_gammas,
    logspace.forward,
    logspace.forward_each,
    logspace.smooth_each,
    logspace.filter_step,
    viterbi.viterbi,
    viterbi.viterbi_each,
]
PACKAGE = Path(hmmref.__file__).parent

PI, A, B = [0.4, 0.6], [[0.7, 0.3], [0, 1]], [[0.5, 0.4, 0.1], [0.1, 0, 0.9]]
PROGRAM = f"""
from hmmref import HMM, Categorical, engine
engine.backend()
print(HMM({PI}, {A}, Categorical({B})).log_likelihood([0, 1, 2, 2, 0]))
"""
ANSWER = pytest.approx(np.log(textbook.likelihood(PI, A, B, [0, 1, 2, 2, 0])), rel=1e-12)
FAIL = """
from numba.core import compiler
def fail(*arguments, **options):
    raise RuntimeError("no compiler")
compiler.compile_extra = fail
"""


def start(code, folder, **variables):
    """Another process, which works in ``folder`` and keeps its cache there."""
    environment = {
        "NUMBA_CACHE_DIR": str(folder / "cache"),
        "PYTHONPATH": str(PACKAGE.parent),
        "PYTHONDONTWRITEBYTECODE": "1",  # Python itself misses an edit within the same second
    }
    return subprocess.Popen(
        [sys.executable, "-W", "error", "-c", code],
        cwd=folder,
        env=os.environ | environment | variables,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def answer(process, reports=0):
    """The number that the process prints, having reported so many fallbacks and nothing else."""
    output, messages = process.communicate()
    assert process.returncode == 0, messages
    assert messages.count("uses NumPy") == len(messages.splitlines()) == reports, messages
    return float(output)


def cached_files(folder):
    return [path for path in (folder / "cache").rglob("*") if path.is_file()]


def two_blocks(N, length=400):
    """A batch for the scaled pass and for logs: in one sequence a block underflows, then wins."""
    rng, side = np.random.default_rng(N), np.arange(N) < N // 2
    moves = normalize(rng.random((N, N)) * (side[:, None] == side) * (1 - np.eye(N, k=1)))
    table = np.where([side, ~side], 0.9, 0.01) * rng.uniform(0.9, 1, (2, N))
    rows = np.repeat([0, 1, 0, 1], [2, 3, length // 2, length // 2])
    chain, scores = engine.Chain(normalize(rng.random(N)), moves), (np.log(table), rows, table)
    return chain, engine.Scores(*scores), np.array([0, 5, len(rows)])


def every_recursion(chain, scores, bounds):
    batch, rng = engine.Trellis(chain, scores, bounds), np.random.default_rng(0)
    one, step = (engine.Trellis(chain, scores._replace(rows=scores.rows[:T]), T) for T in (5, 1))
    return [
        batch.log_likelihoods(),
        engine.Trellis(chain, scores._replace(table=None), bounds).smoothed(),
        batch.filtered(),
        batch.smoothed(),
        *batch.expected_counts(),
        *batch.viterbi(),
        *step.resume(None),
        [score for _, score in engine.n_best(one, 3)],
        engine.sample_paths(one, 2, rng),
        engine.sample_chain(chain.ends[0], chain.transition, 7, rng),
        engine.sample_rows(chain.transition, scores.rows, rng),
    ]


def with_a_covariate(chain, scores, bounds):
    """The same moves, pushed about by a covariate."""
    rng, N = np.random.default_rng(0), chain.n_states
    coefficients = np.array([log(chain.transition), rng.normal(size=(N, N))])
    design = np.column_stack([np.ones(len(scores.rows)), rng.normal(size=len(scores.rows))])
    varying = engine.VaryingChain(chain.ends[0], engine.Logits(coefficients, design))
    batch = engine.Trellis(varying, scores, bounds)
    counts = batch.expected_counts()
    return [batch.filtered(), *batch.viterbi(), counts.weights, *derivatives(counts.transition, 2)]


def every_other_kernel():
    """Those of the emissions and of the text models."""
    x, moves = np.random.default_rng(0).normal(size=(150, 2)), [[0.9, 0.1], [0.3, 0.7]]
    mixture = hmmref.fit(x, 2, GaussianMixture, max_iter=2, tol=None, restarts=1, rng=0).model
    tagger = Tagger.train([[("dogs", "N"), ("run", "V")], [("a", "D"), ("run", "N")]])
    segmenter = Segmenter.train([["我们", "学习"], ["学习", "好"]])
    numbers = [
        HMM([0.2, 0.8], moves, Gaussian([0, 1], [1, 2])).smooth(x[:, 0]),
        mixture.smooth(x),
        hmmref.baum_welch(mixture, np.where(x > 1.5, np.nan, x), 1, None).model.smooth(x),
    ]
    return numbers, [tagger.tag(["a", "dogs", "runs"]), segmenter.segment("我们好学习")]


def assert_all_close(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert_allclose(one, other, rtol=1e-8, atol=1e-27)


@pytest.fixture
def prepared(monkeypatch):
    """Each kernel that is prepared during the test, with its dispatcher."""
    kernels, prepare = {}, compiled.Compiled.prepared

    def record(self, kernel, allocates=True):
        kernels[kernel] = jit(kernel, allocates)
        return prepare(self, kernel, allocates)

    monkeypatch.setattr(compiled.Compiled, "prepared", record)
    return kernels


@pytest.fixture
def break_compiler(monkeypatch):
    """A function after which some kernels, or all, fail to compile. It returns the attempts."""

    def break_it(kernels=None, error=RuntimeError):
        attempts = []

        class Broken(_Dispatcher):
            def compile(self, signature):
                attempts.append((self.py_func, threading.get_ident()))
                raise error("no compiler")

        @functools.cache
        def broken_jit(kernel, allocates):
            return (Broken if kernels is None or kernel in kernels else jit)(kernel, allocates)

        monkeypatch.setattr(layout, "jit", broken_jit)
        monkeypatch.setattr(compiled, "jit", broken_jit)
        monkeypatch.setattr(plain, "_reported", threading.Lock())
        compiled._compiled_or_plain.cache_clear()
        return attempts

    yield break_it
    compiled._compiled_or_plain.cache_clear()


# The fallback would hide a kernel that no longer compiles from every test but these.


def is_compiled(dispatcher):
    """Whether it has been called, and has machine code for every kind of call."""
    return dispatcher.signatures and all(map(inspect.isbuiltin, dispatcher._versions.values()))


@pytest.mark.parametrize("N", [2, 3, 5, 9, 17, 33, 67])
def test_every_recursion_is_compiled_for_every_size(N, prepared):
    chain, scores, bounds = two_blocks(N)
    every_recursion(chain, scores, bounds)
    for recursion in RECURSIONS:
        dispatcher = jit(recursion, chain.A.allocates)
        assert is_compiled(dispatcher), recursion
        assert numba.typeof(chain.A.packed) in [kinds[0] for kinds in dispatcher.signatures]
    assert len(prepared) == 4 and all(map(is_compiled, prepared.values()))


def test_the_kernels_of_emissions_and_text_are_compiled(prepared):
    every_other_kernel()
    assert {kernel.__module__.split(".")[1] for kernel in prepared} >= {"emissions", "text"}
    for kernel, dispatcher in prepared.items():
        assert is_compiled(dispatcher), kernel


# Types


def test_no_array_reaches_code_that_was_compiled_for_another_kind():
    chain, (log_table, rows, _), _ = two_blocks(3)
    rows, no_table = rows[:5], np.empty((0, 0))

    def forward(log_table, rows):
        return chain.log_A.run(logspace.forward, chain.log_ends, log_table, rows, no_table)[0]

    expected = forward(log_table, rows)
    with pytest.MonkeyPatch.context() as patch:  # leave no odd versions for the other tests to find
        patch.setattr(layout, "jit", functools.cache(_Dispatcher))
        assert forward(log_table, rows) == expected
        for other_table, other_rows in [
            (log_table, rows.astype(np.int16)),
            (log_table, rows.repeat(2)[::2]),
            (np.asfortranarray(log_table), rows),
            (log_table.astype(np.float32), rows),
            (log_table.astype(np.longdouble), rows),
        ]:
            assert forward(other_table, other_rows) == pytest.approx(expected, rel=1e-6)
        one_column = np.log([0.5, 0.25])  # NumPy broadcasts it; compiled code would read past it
        assert forward(one_column, rows) == pytest.approx(2 * np.log(0.5) + 3 * np.log(0.25))


@pytest.mark.parametrize("writable", [False, True])
def test_data_and_scores_may_have_the_other_byte_order(writable):
    def swapped(array):
        other = array.astype(array.dtype.newbyteorder())
        other.setflags(write=writable)
        return other

    chain, scores, bounds = two_blocks(3)
    expected = every_recursion(chain, scores, bounds)
    assert_all_close(every_recursion(chain, engine.Scores(*map(swapped, scores)), bounds), expected)
    model, x = HMM(PI, A, Gaussian([0, 1], [1, 2])), np.array([0.3, -1, 2])
    assert model.log_likelihood(x) == model.log_likelihood(swapped(x))


def last_of_both(pair):
    return pair[0][-1] + pair[1][-1]


def test_read_only_arrays_share_the_code_of_the_others():
    kernel, writable, fixed = _Dispatcher(last_of_both, False), np.arange(3.0), np.arange(5.0)
    fixed.setflags(write=False)
    pairs = [(fixed, writable), (writable, writable), (fixed, fixed), (writable, fixed)]
    assert [kernel(pair) for pair in pairs * 2] == [6, 4, 8, 6] * 2
    assert len(kernel.signatures) == 1
    kernel._versions.clear()  # Numba now finds the code without asking
    assert kernel(pairs[0]) == 6 and not kernel._versions


WAITS = """
import sys
import numpy as np
from hmmref import HMM, Poisson, baum_welch
model = HMM([0.4, 0.6], [[0.7, 0.3], [0.1, 0.9]], Poisson([2, 9]))
counts = model.sample(150, rng=0)[1]
def answers():
    fitted = baum_welch(model, counts, 10, None).model
    paths = model.sample_paths(counts, 2, 0)
    return np.c_[fitted.smooth(counts), model.filter(counts), model.viterbi(counts).path, paths.T]
first, rounds = answers(), 0
while "numba" not in sys.modules:
    np.testing.assert_allclose(answers(), first, 1e-10)
    rounds += 1
np.testing.assert_allclose(answers(), first, 1e-10)
assert type(model._chain.log_A).__name__ == "Small"
print(rounds)
"""


def test_small_jobs_do_not_wait_for_the_compiler(tmp_path):
    assert 40 < answer(start(WAITS, tmp_path)) < 120


@pytest.mark.parametrize(("T", "compiles"), [(150, False), (3000, True)])
def test_fit_goes_to_the_compiler_at_once_if_it_foresees_the_need(T, compiles, tmp_path):
    code = f"""
import sys
import numpy as np
from hmmref import fit
fit(np.arange({T}) % 5, 3, max_iter=0)
print(int("numba" in sys.modules))
"""
    assert answer(start(code, tmp_path)) == compiles


# Failures of the compiler


@pytest.mark.parametrize("N", [3, 67])
@pytest.mark.parametrize("broken", [None, *RECURSIONS], ids=lambda f: f and f.__name__)
def test_a_recursion_that_does_not_compile_runs_on_numpy(N, broken, break_compiler, caplog):
    problem = two_blocks(N)
    expected = every_recursion(*problem)  # the chain now holds compiled layouts
    attempts = break_compiler(broken and [broken])
    assert_all_close(every_recursion(*problem), expected)
    tried = len(attempts)
    every_recursion(*problem)
    assert 0 < tried == len(attempts)
    (record,) = caplog.records
    assert record.name == "hmmref" and "RuntimeError: no compiler" in record.message


@pytest.mark.parametrize("N", [2, 5])
def test_a_matrix_for_each_step_is_compiled_or_runs_on_numpy(N, break_compiler, caplog):
    expected = with_a_covariate(*two_blocks(N))
    assert not caplog.records
    attempts = break_compiler()
    assert_all_close(with_a_covariate(*two_blocks(N)), expected)
    assert logspace.smooth_each in dict(attempts)


def test_other_kernels_that_do_not_compile_run_on_numpy(break_compiler):
    numbers, words = every_other_kernel()
    attempts = break_compiler()
    found_numbers, found_words = every_other_kernel()
    assert_all_close(found_numbers, numbers)
    assert attempts and found_words == words


def test_compilation_may_fail_in_a_worker_thread(break_compiler, monkeypatch):
    problem = two_blocks(3)
    expected = every_recursion(*problem)
    attempts = break_compiler()
    monkeypatch.setattr(compiled, "PIECE", 100)
    monkeypatch.setattr(compiled, "LONG", 0)  # so the caller only waits
    assert_all_close(every_recursion(*problem), expected)
    assert dict(attempts)[scaled.smooth_each] != threading.get_ident()


@pytest.mark.parametrize("in_worker", [False, True])
@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_some_errors_are_not_the_compilers_to_hide(error, in_worker, break_compiler, monkeypatch):
    trellis, attempts = engine.Trellis(*two_blocks(3)), break_compiler(error=error)
    if in_worker:
        monkeypatch.setattr(compiled, "PIECE", 100)
        monkeypatch.setattr(compiled, "LONG", 0)
    for _ in range(2):  # nor does it give up on compiling
        with pytest.raises(error):
            trellis.viterbi()
    assert len(attempts) == 2


def test_errors_of_the_data_are_raised_on_numpy_too(break_compiler):
    chain, scores, bounds = two_blocks(3)
    break_compiler()
    scores = engine.Scores(np.array([[0, 0, 0], [-np.inf] * 3]), scores.rows)
    with pytest.raises(ImpossibleSequence, match="sequence 0, step 2"):
        engine.Trellis(chain, scores, bounds).smoothed()


def test_a_failure_is_reported_once_and_is_no_warning(tmp_path):
    code = FAIL + PROGRAM + f"HMM({PI}, {A}, Categorical({B})).viterbi([0, 1])"
    assert answer(start(code, tmp_path), reports=1) == ANSWER


@pytest.mark.parametrize("source", ["raise OSError('no LLVM')", "import lost_dependency", "(", ""])
def test_numba_may_fail_on_import(source, tmp_path):
    (tmp_path / "numba.py").write_text(source)
    assert answer(start(PROGRAM, tmp_path), reports=1) == ANSWER


def test_it_runs_quietly_where_numba_is_not_installed(tmp_path):
    assert answer(start("import sys; sys.modules['numba'] = None" + PROGRAM, tmp_path)) == ANSWER


def test_importing_leaves_numba_for_later(tmp_path):
    assert answer(start("import sys, hmmref; print(int('numba' in sys.modules))", tmp_path)) == 0


# The cache. A program that begins with FAIL reports a fallback unless it finds its code there.


def test_processes_can_compile_at_once(tmp_path):
    processes = [start(PROGRAM, tmp_path) for _ in range(3)]
    assert list(map(answer, processes)) == [ANSWER] * 3
    assert len(cached_files(tmp_path)) == 1
    assert answer(start(FAIL + PROGRAM, tmp_path)) == ANSWER


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:20],
        lambda content: content[: len(content) // 2],
        lambda content: content + b"\0",
        lambda content: bytes(len(content)),
        lambda content: flipped(content, 0),
        lambda content: flipped(content, 1000),
        lambda content: flipped(content, len(content) // 2),
    ],
)
def test_a_damaged_file_is_compiled_again_and_repaired(damage, tmp_path, monkeypatch):
    def loads_from_cache():
        kernel = _Dispatcher(last_of_both, False)
        assert kernel((np.arange(3.0), np.arange(5.0))) == 6 and is_compiled(kernel)
        return bool(kernel.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    assert not loads_from_cache()
    (path,) = cached_files(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    assert not loads_from_cache()
    assert loads_from_cache()
    assert cached_files(tmp_path) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_it_compiles_where_the_disk_is_full(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert answer(start(full + PROGRAM, tmp_path)) == ANSWER
    assert not cached_files(tmp_path)


@pytest.fixture
def package_copy(tmp_path):
    """What a process in ``tmp_path`` imports as hmmref."""
    return shutil.copytree(PACKAGE, tmp_path / "hmmref", ignore=shutil.ignore_patterns("__pyc*"))


def test_it_compiles_where_no_cache_can_be_written(package_copy, tmp_path):
    """Files stand where the folders would go, which stops even root."""
    blocked = package_copy / "engine" / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = f"import hmmref; assert hmmref.__path__ == [{str(package_copy)!r}]" + PROGRAM
    assert answer(start(code, tmp_path, **places)) == ANSWER


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_an_edit_to_an_emissions_kernel_takes_effect(package_copy, tmp_path, prepared):
    Gaussian([0, 1], [1, 1]).log_density(np.array([3.0]))
    (kernel,) = prepared
    source = package_copy / Path(inspect.getfile(kernel)).relative_to(PACKAGE)
    code = """
import hmmref, numpy
hmmref.engine.backend()
print(hmmref.Gaussian([0, 1], [1, 1]).log_density(numpy.array([3.0]))[0, 0])
"""
    peak = -np.log(2 * np.pi) / 2
    assert answer(start(code, tmp_path)) == pytest.approx(peak - 9 / 2)

    for folder in ("plot", "cli"):
        (package_copy / folder / "__init__.py").write_text("UNRELATED = True")
    assert answer(start(FAIL + code, tmp_path)) == pytest.approx(peak - 9 / 2)

    body = inspect.getsource(kernel)
    edit(source, body, body.replace("-0.5", "-1.5"))
    assert answer(start(code, tmp_path)) == pytest.approx(peak - 27 / 2)

    edit(package_copy / "engine/compiled/layout.py", "BLOCK = 64", "BLOCK = 32")
    assert answer(start(FAIL + code, tmp_path), reports=1) == pytest.approx(peak - 27 / 2)


def test_an_edit_to_what_a_kernel_uses_takes_effect(tmp_path):
    (tmp_path / "mine").mkdir()
    helpers = tmp_path / "mine" / "helpers.py"
    helpers.write_text("FIRST, SECOND = 10, 100\ndef helper(x): return x + 1")
    (tmp_path / "mine" / "kernels.py").write_text("""
from mine import helpers
from mine.helpers import FIRST, helper
def kernel(x):
    def inner(): return helper(x)
    return inner() + FIRST + helpers.SECOND
""")
    code = """
from hmmref.engine import backend
from mine.kernels import kernel
print(backend().prepared(kernel)(0))
"""
    assert answer(start(code, tmp_path)) == 111
    for old, new, expected in [("+ 1", "+ 2", 112), ("10,", "20,", 122), ("100", "200", 222)]:
        edit(helpers, old, new)
        assert answer(start(code, tmp_path)) == expected
    assert len(cached_files(tmp_path)) == 1
