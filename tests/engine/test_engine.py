"""What the engine promises besides the numbers: threads, memory and limits."""

import copy
import multiprocessing
import os
import pickle
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmref import (
    HMM,
    Batch,
    Categorical,
    ImpossibleSequence,
    InvalidModel,
    InvalidObservation,
    engine,
    normalize,
)

PI, A = [0.5, 0.5, 0], [[0.7, 0.3, 0], [0, 0.6, 0.4], [0.1, 0, 0.9]]
B = [[0.5, 0.4, 0.1, 0], [0.1, 0.3, 0.6, 0], [0.2, 0, 0.1, 0.7]]
MODEL = HMM(PI, A, Categorical(B))


@pytest.fixture(scope="module")
def big_batch():
    """Large enough to be cut into several pieces."""
    lengths = np.random.default_rng(0).integers(1, 900, 400)
    return Batch([MODEL.sample(int(T), rng=k)[1] for k, T in enumerate(lengths)])


def everything(batch):
    trellis = MODEL._trellis(batch)
    return [
        trellis.log_likelihoods(),
        trellis.smoothed(),
        *trellis.viterbi(),
        *trellis.expected_counts(),
    ]


def test_results_do_not_depend_on_the_number_of_threads(compiled, big_batch, monkeypatch):
    assert len(compiled.Compiled().spread(lambda *piece: piece, big_batch.bounds, 16)) > 2
    expected = everything(big_batch)
    for count in (1, 5):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", count)
        for found, wanted in zip(everything(big_batch), expected):
            assert_array_equal(found, wanted)
    monkeypatch.setattr(compiled, "PIECE", 10**18)
    for whole, in_pieces in zip(everything(big_batch), expected):
        assert_allclose(whole, in_pieces, rtol=1e-11)


def test_an_impossible_sequence_in_a_late_piece_is_named(big_batch):
    with pytest.raises(ImpossibleSequence, match="sequence 400, step 0"):
        MODEL.smooth(Batch([*big_batch, np.array([3, 0])]))


def test_an_error_in_a_thread_reaches_the_caller(compiled):
    with pytest.raises(ZeroDivisionError):
        compiled.Compiled().spread(lambda first, *_: 1 / (first - 2), np.arange(5), compiled.LONG)


def test_many_threads_can_share_a_new_model(big_batch):
    model = HMM(PI, A, Categorical(B))
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(model.log_likelihood, [big_batch] * 8):
            assert_array_equal(found, MODEL.log_likelihood(big_batch))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_survive_fork(big_batch):
    expected = MODEL.log_likelihood(big_batch)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(MODEL.log_likelihood, [big_batch]).get(60), expected)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_ends_a_long_job_while_its_piece_is_still_running(compiled):
    released, callers = threading.Event(), []

    def task(first, last):
        callers.append(threading.get_ident())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(30)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            compiled.Compiled().spread(task, np.array([0, 1]), compiled.LONG)
    finally:
        signal.signal(signal.SIGINT, previous)
        released.set()
    assert callers and threading.get_ident() not in callers


def peak_bytes(function, *arguments):
    function(*arguments)  # compiles
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("T", [10**6, 10**7])
def test_the_likelihood_needs_no_memory_that_grows_with_the_data(compiled, T):
    starving = HMM([0.5, 0.5], np.eye(2), Categorical([[0.9, 0.1], [0.1, 0.9]]))
    obs = np.repeat([0, 1], [T // 3, T - T // 3])
    for model in (MODEL, starving):
        assert peak_bytes(model.log_likelihood, obs) < 20_000
    assert peak_bytes(MODEL.log_likelihood, Batch([obs])) < 20_000  # whose array is read-only
    expected = np.log(0.5) + T // 3 * np.log(0.1) + (T - T // 3) * np.log(0.9)
    assert starving.log_likelihood(obs) == pytest.approx(expected, rel=1e-9)


def test_nothing_needs_more_than_a_table_of_steps_by_states(compiled):
    T, N = 10**6, 3
    obs = MODEL.sample(T, rng=0)[1]
    assert peak_bytes(MODEL._trellis(obs).expected_counts) < 1.01 * 8 * T * N
    assert peak_bytes(MODEL.smooth, obs) < 1.01 * 8 * T * N
    assert peak_bytes(MODEL.viterbi, obs) < 1.01 * T * (8 + 4)


def test_a_large_model_keeps_only_its_possible_moves(compiled):
    N = 700
    allowed = np.random.default_rng(0).random((N, N)) < 2 / N
    chain = engine.Chain(np.ones(N), normalize(allowed + np.eye(N)))
    for layout in (chain.A, chain.log_A):
        assert len(layout.entries) < 4 * N


def test_a_large_viterbi_skips_states_that_cannot_emit_and_breaks_ties_low():
    rng, N, T = np.random.default_rng(0), 131, 40
    A = 0.5 * (rng.random((N, N)) < 0.3)
    B = 0.5 * (rng.random((N, T)) < 0.15) * (rng.random((9, T)) < 0.7).repeat(16, axis=0)[:N]
    with np.errstate(divide="ignore"):
        delta, log_A, log_B, back = 0.0, np.log(A), np.log(B.T), []
    for t in range(T):
        back.append((delta[:, None] + log_A).argmax(axis=0) if t else None)
        delta = ((delta[:, None] + log_A).max(axis=0) if t else 0) + log_B[t]
    expected = [delta.argmax()]
    for pointers in back[:0:-1]:
        expected.insert(0, pointers[expected[0]])
    scores = engine.Scores(log_B, np.arange(T, dtype=np.int32))  # neither of the usual kinds
    assert_array_equal(
        engine.Trellis(engine.Chain(np.ones(N), A), scores, T).viterbi()[0], expected
    )


def test_rows_of_scores_that_no_step_reads_cost_no_memory(backend):
    log_table, rows = np.log(np.random.default_rng(0).random((10**5, 3))), np.array([7, 99_999, 7])
    trellis = engine.Trellis(MODEL._chain, engine.Scores(log_table, rows), 3)
    assert peak_bytes(trellis.log_likelihoods) < 20_000
    given = engine.Trellis(MODEL._chain, engine.Scores(log_table, rows, np.exp(log_table)), 3)
    for found, expected in zip(trellis.expected_counts(), given.expected_counts()):
        assert_allclose(found, expected, 1e-12)


@pytest.mark.parametrize("shape", [(5, 2), (5, 4), (4, 3), (5,)])
def test_scores_of_the_wrong_shape_never_reach_compiled_code(shape):
    scores = engine.Scores(np.zeros(shape), np.arange(shape[0]))
    with pytest.raises(InvalidModel, match="scores"):
        engine.Trellis(MODEL._chain, scores, np.array([0, 5]))


@pytest.mark.parametrize("shapes", [((4, 2), (4, 3)), ((4, 3), (4, 2)), ((2, 3), (4, 3))])
def test_both_tables_of_the_scores_are_checked(shapes):
    scores = engine.Scores(np.zeros(shapes[0]), np.arange(4), np.ones(shapes[1]))
    with pytest.raises(InvalidModel, match="scores"):
        engine.Trellis(MODEL._chain, scores, 4)


@pytest.mark.parametrize("N", [3, 70])
@pytest.mark.parametrize("bad", [4, -1, 10**12, -(10**12)])
@pytest.mark.parametrize("table", [None, 0.5], ids=["logs", "probabilities"])
def test_a_row_outside_the_table_of_scores_is_refused(backend, N, bad, table):
    chain, log_table = engine.Chain(np.ones(N), np.eye(N)), np.full((4, N), np.log(0.5))
    scores = engine.Scores(log_table, np.array([0, 3, bad, 1]), table and np.exp(log_table))
    trellis, rng = engine.Trellis(chain, scores, 4), np.random.default_rng(0)
    for question in [
        trellis.log_likelihoods,
        trellis.backward_log_likelihoods,
        trellis.filtered,
        trellis.smoothed,
        trellis.expected_counts,
        trellis.viterbi,
        lambda: trellis.log_joint(np.zeros(4, np.intp)),
        lambda: engine.n_best(trellis, 2),
        lambda: engine.sample_paths(trellis, 2, rng),
        lambda: engine.Trellis(chain, scores._replace(rows=np.array([bad])), 1).resume(None),
    ]:
        with pytest.raises(InvalidModel, match="a row that their table does not have"):
            question()


def test_a_stream_is_unchanged_by_an_error():
    stream, obs = MODEL.stream(), [0, None, 2, 3]
    for bad, error in [
        (3, ImpossibleSequence),
        (4, InvalidObservation),
        ([0, 1], InvalidObservation),
    ]:
        with pytest.raises(error, match=r"^step 0: "):
            stream.update(bad)
    rows = []
    for observation in obs:
        row = stream.update(observation)
        rows.append(row.copy())
        row[:] = np.nan  # the row is the caller's to change
    assert_allclose(rows, MODEL.filter(obs), rtol=1e-12)
    assert stream.log_likelihood == pytest.approx(MODEL.log_likelihood(obs), rel=1e-12)
    for twin in (copy.copy(stream), pickle.loads(pickle.dumps(stream))):
        assert_allclose(twin.update(3), MODEL.filter([*obs, 3])[-1], rtol=1e-12)
    assert stream.steps == 4


def test_too_many_paths_are_refused():
    with pytest.raises(ValueError, match="at most 10,000 paths"):
        MODEL.n_best([0] * 50, 10**9)
    for method in (MODEL.n_best, MODEL.sample_paths):
        with pytest.raises(ValueError, match="limit of 100,000,000"):
            method([0] * 20_000, 6000)
    assert len(MODEL.n_best([0, 1], 10**9)) == 3  # asking for all of a few is fine


@pytest.mark.parametrize("kind", [list, np.array])
def test_a_batch_cannot_be_changed(kind):
    first = kind([0, 1, 2])
    batch = Batch([first])
    first[0] = 99
    for twin in (batch, pickle.loads(pickle.dumps(batch))):
        for array in (twin.items, twin.bounds):
            with pytest.raises((TypeError, ValueError)):
                array[0] = 99
        with pytest.raises(AttributeError):
            twin.bounds = np.array([0, 10**9])
        assert MODEL.log_likelihood(twin)[0] == MODEL.log_likelihood([0, 1, 2])
