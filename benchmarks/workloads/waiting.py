"""The first answer, and whole fits."""

import os
import subprocess
import sys
from collections.abc import Iterator
from compileall import compile_dir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import hmmref
from benchmarks.harness import OURS, Cell, Entrant, alone, as_good
from benchmarks.models import dense
from benchmarks.workloads.numeric import normals
from hmmref import HMM, Gaussian, baum_welch, fit

DATA = """
import numpy as np
x = np.random.default_rng(0).normal(np.repeat([0, 3, 6, 0, 6, 3], 25))[:, None]
start, A, means = np.full(3, 1 / 3), np.full((3, 3), 0.1) + 0.7 * np.eye(3), [[-1.0], [2], [7]]
"""
FIRST_ANSWER = {
    OURS: """
from hmmref import HMM, Gaussian, baum_welch
model = baum_welch(HMM(start, A, Gaussian(means, np.ones((3, 1)))), x, 10, None).model
model.viterbi(x), model.smooth(x)
print(model.log_likelihood(x))
""",
    "hmmlearn": """
from hmmlearn.hmm import GaussianHMM
model = GaussianHMM(3, n_iter=10, tol=-np.inf, init_params="")
model.startprob_, model.transmat_, model.means_ = start, A, np.array(means)
model.covars_ = np.ones((3, 1))
model.fit(x).decode(x), model.predict_proba(x)
print(model.score(x))
""",
}
FIRST_FITS = {
    OURS: """
from hmmref import Gaussian, fit
print(*(fit(x, N, Gaussian).log_likelihood for N in (2, 3, 4)))
""",
    "hmmlearn": """
from hmmlearn.hmm import GaussianHMM
runs = [[GaussianHMM(N, n_iter=1000, random_state=k) for k in range(20)] for N in (2, 3, 4)]
print(*(max(run.fit(x).score(x) for run in each) for each in runs))
""",
}


def cells() -> Iterator[Cell]:
    yield alone("new process", "import hmmref", lambda: partial(_python, "import hmmref", {}))
    jobs = {"ten updates, decode, smooth": FIRST_ANSWER, "fit with N=2, 3, 4": FIRST_FITS}
    for operation, programs in jobs.items():
        yield Cell("new process, empty cache, T=150", operation, partial(_cold, programs), as_good)
    for N, spacing, T in (
        (2, 3, 10**4),
        (3, 3, 10**4),
        (3, 1, 10**4),
        (3, 3, 10**5),
        (3, 3, 10**6),
    ):
        workload = f"Gaussian, N={N}, means {spacing} apart, T={T:,}"
        yield Cell(workload, "default fit", partial(_fits, N, spacing, T), as_good, "{:.1f}")
    for D in (3, 10):
        for share in (0, 0.1):
            workload = f"full, N=4 D={D} T=30,000, {share:.0%} missing"
            yield alone(workload, "Baum-Welch", partial(_with_gaps, D, share))


def _python(code: str, variables: dict[str, str]) -> bytes:
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, check=True
    ).stdout


def _cold(programs: dict[str, str]) -> dict[str, Entrant]:
    def run(code: str) -> bytes:
        with TemporaryDirectory() as empty:
            return _python(DATA + code, {"NUMBA_CACHE_DIR": empty})

    compile_dir(Path(hmmref.__file__).parent, quiet=2)  # to bytecode, as installing does

    def printed(output: bytes) -> Any:
        return np.array(output.split(), float)

    return {name: Entrant(partial(run, code), printed, True) for name, code in programs.items()}


def _fits(N: int, spacing: float, T: int) -> dict[str, Entrant]:
    from hmmlearn.hmm import GaussianHMM

    def best_of_five() -> float:
        make = partial(GaussianHMM, N, n_iter=1000, implementation="scaling")
        return float(max(make(random_state=k).fit(x).score(x) for k in range(5)))

    moves = 0.8 * np.eye(N) + 0.2 * dense(N)
    model = HMM(np.full(N, 1 / N), moves, Gaussian(spacing * np.arange(N), np.ones(N)))
    x = model.sample(T, rng=0)[1][:, None]
    return {
        OURS: Entrant(lambda: fit(x, N, Gaussian, progress=False).log_likelihood),
        "hmmlearn, best of five": Entrant(best_of_five, warm=True),
    }


def _with_gaps(D: int, share: float) -> Any:
    model = HMM(np.full(4, 1 / 4), dense(4), normals(4, D, full=True))
    x = model.sample(30_000, rng=0)[1]
    x[np.random.default_rng(0).random(x.shape) < share] = np.nan
    return partial(baum_welch, model, x, 5, None, progress=False)
