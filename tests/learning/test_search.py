"""Whether ``fit`` finds the best model. These searches are too long to repeat on NumPy alone."""

import re
from itertools import islice
from pydoc_data.topics import topics

import numba
import numpy as np
import pytest
from kinds import draw, model_of

from hmmref import (
    HMM,
    Batch,
    Gaussian,
    GaussianMixture,
    MarkovChain,
    Poisson,
    baum_welch,
    datasets,
    engine,
    fit,
    fit_supervised,
    left_to_right,
)
from hmmref.learning import search
from hmmref.learning.starts import Starts, _symbol_paths

pytestmark = pytest.mark.filterwarnings("error")
QUAKES = datasets.earthquakes().values
STICKY = [[0.9, 0.1], [0.2, 0.8]]
NOISE = np.random.default_rng(0).normal(size=(120, 3))


@pytest.mark.parametrize(
    ("n_states", "published"),  # −log L, AIC and BIC of Zucchini and MacDonald's EM fits
    [(2, (341.8787, 693.7574, 707.1216)), (3, (328.5275, 679.055, 708.4561))],
)
def test_every_seed_reaches_the_earthquake_optimum(n_states, published):
    for seed in range(20):
        result = fit(QUAKES, n_states, Poisson, rng=seed, pseudocount=0)
        assert (-result.log_likelihood, result.aic, result.bic) == pytest.approx(
            published, abs=1e-4
        )
        assert result.converged and np.all(np.diff(result.model.emission.rates) > 0)


def test_the_nile_switches_in_1899():
    years, flow = datasets.nile()
    path = fit(flow, 2, Gaussian).model.viterbi(flow).path
    assert years[1:][np.diff(path) != 0].tolist() == [1899]


def test_gdp_has_a_calm_and_a_volatile_state():
    growth = 100 * np.diff(np.log(datasets.us_gdp().values))
    variances = fit(growth, 2, Gaussian).model.emission.covariances
    assert variances.max() > 5 * variances.min()


def test_phage_lambda_reaches_its_optimum():
    assert fit(datasets.phage_lambda(), 2, pseudocount=0).log_likelihood == pytest.approx(
        -66678.07, abs=0.005
    )


def test_two_states_separate_vowels_from_consonants():
    text = re.sub("[^a-z]+", " ", topics["execmodel"].lower())  # a page of Python's manual
    told = fit_supervised(text, [int(letter in "aeiou ") for letter in text], pseudocount=1)
    result = fit(text, 2, pseudocount=0)
    assert result.log_likelihood > baum_welch(told, text).log_likelihood - 0.01
    emission = result.model.emission
    state = dict(zip(emission.symbols, emission.probabilities.argmax(axis=0)))
    assert len({state[vowel] for vowel in "aeiou"}) == 1
    assert sum(state[consonant] != state["a"] for consonant in "bcdfghlmnprstv") >= 11


@pytest.mark.parametrize("kind", ["scalar", "diagonal", "full", "mixture-diagonal"])
def test_units_do_not_matter(kind):
    model = model_of(kind)
    x = draw(model, [300])[1][0]
    options = {"covariance": "diagonal"} if "diagonal" in kind else {}
    changes = [x, x * 1e-9, x * 1e9, x + 1e9, x * ([1e-9, 1e9] if x.ndim == 2 else 1)]
    fits = [fit(y, 3, type(model.emission), 6, tol=1e-3, **options) for y in changes]
    paths = [result.model.viterbi(y).path for result, y in zip(fits, changes)]
    assert all(np.array_equal(path, paths[0]) for path in paths)


@pytest.mark.parametrize("seed", range(10))
def test_separated_states_are_recovered_in_order(seed):
    transition = np.full((5, 5), 0.02) + 0.9 * np.eye(5)
    model = HMM(np.full(5, 0.2), transition, Gaussian([0, 10, 20, 50, 200], [1, 1, 2, 1, 30]))
    path, x = model.sample(600, seed)
    assert np.array_equal(fit(x, 5, Gaussian, rng=seed).model.viterbi(x).path, path)


def test_states_that_differ_only_in_correlation_are_found():
    matrices = [[[1, 0.8], [0.8, 1]], [[1, -0.8], [-0.8, 1]]]
    model = HMM([0.5, 0.5], STICKY, Gaussian(np.zeros((2, 2)), matrices))
    x = model.sample(500, 0)[1]
    assert fit(x, 2, Gaussian).log_likelihood > model.log_likelihood(x)


@pytest.mark.parametrize("emission", [Gaussian, GaussianMixture])
@pytest.mark.parametrize(
    "x",
    [
        np.r_[NOISE[:, 0], [3.0] * 8],
        np.r_[NOISE[:, 0], 1e6],
        np.round(NOISE[:, 0]),
        NOISE[:12, 0],
        NOISE[:3, 0],
        np.r_[NOISE[:40], np.ones((5, 3))],
    ],
    ids=["repeats", "outlier", "rounded", "twelve", "three", "vectors"],
)
def test_fit_never_returns_a_collapsed_variance(x, emission):
    result = fit(x, 3, emission, restarts=6, tol=1e-3)
    covariances = result.model.emission.covariances
    sizes = np.linalg.eigvalsh(covariances) if x.ndim == 2 else covariances
    assert sizes.min() > 1e-3 and not result.collapsed


def test_left_to_right_models_recognise_spoken_digits():
    train, test = datasets.spoken_digits()
    scores = []
    for digit in range(10):
        words = Batch(x for x, spoken in zip(*train) if spoken == digit)
        model = baum_welch(left_to_right(words, 5, Gaussian), words, 3).model
        scores.append(model.log_likelihood(Batch(test.features)))
    assert np.mean(np.argmax(scores, axis=0) == test.digits) > 0.95


def test_fit_finds_a_better_four_state_optimum_than_the_published_one():
    assert all(
        fit(QUAKES, 4, Poisson, rng=seed, pseudocount=0).log_likelihood > -326.6749
        for seed in range(3)
    )


@pytest.mark.parametrize("digits", [0, 1, 12])
@pytest.mark.parametrize("seed", range(3))
def test_hundreds_of_equal_readings_are_a_state(seed, digits):
    rng, means = np.random.default_rng(seed), np.array([0, 5, 100, 2000])
    path = MarkovChain([0.25] * 4, 0.92 * np.eye(4) + 0.02).sample(2000, rng)
    meter = rng.normal(means[path], np.array([0, 0.3, 3, 100])[path]).round(digits)
    result = fit(meter, 4, Gaussian)
    np.testing.assert_allclose(result.model.emission.means, means, rtol=0.01, atol=1e-9)
    assert np.array_equal(result.model.viterbi(meter).path, path) and not result.collapsed


def test_a_mixture_keeps_a_state_of_equal_readings():
    on = np.repeat([0, 1, 0, 1], 100)
    x = (on * np.random.default_rng(0).normal(50, 5, 400)).round()
    result = fit(x, 2, GaussianMixture)
    assert np.array_equal(result.model.viterbi(x).path, on)
    assert result.log_likelihood > fit(x, 2, Gaussian).log_likelihood - 0.01


def test_one_imputed_reading_does_not_set_the_rounding():
    on = np.repeat([0, 1, 0, 1], 100)
    x = (on * np.random.default_rng(0).normal(50, 1, 400)).round()
    x[150] = 50.001
    assert fit(x, 2, Gaussian).model.emission.covariances[0] == pytest.approx(1 / 12)


@pytest.mark.parametrize("seed", range(4))
def test_both_back_ends_search_from_the_same_starts(seed, monkeypatch):
    rolls, found = np.random.default_rng(seed).integers(6, size=300), []
    for numpy_only in (True, False):
        monkeypatch.setattr(numba.config, "DISABLE_JIT", numpy_only)
        engine.backend.cache_clear()
        starts = islice(_symbol_paths(4, rolls, np.random.default_rng(0)), 12)
        found.append([guess().tolist() for guess in starts])
    assert found[0] == found[1]


def test_the_search_ends_early_only_if_the_first_starts_agree(monkeypatch):
    drawn, fresh = [], Starts.fresh
    monkeypatch.setattr(Starts, "fresh", lambda self: drawn.append(1) or fresh(self))
    easy = np.repeat([2, 30, 2, 30], 40) + np.arange(160) % 3
    for data, N, restarts, expected in [
        (easy, 2, None, 9),
        (easy, 2, 20, 20),
        (QUAKES, 4, None, 20),
    ]:
        drawn.clear()
        fit(data, N, Poisson, restarts)
        assert len(drawn) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_state_that_is_rare_in_long_data_is_found(seed):
    rng = np.random.default_rng(seed)
    path = np.repeat(rng.integers(2, size=4000), 40)
    path[rng.integers(150_000) + np.arange(30)] = 2
    x = rng.normal(np.array([0, 3, 12])[path])
    result = fit(x, 3, Gaussian, restarts=6)
    assert result.model.emission.means == pytest.approx([0, 3, 12], abs=0.5)
    assert result.converged and result.n_observations == len(x)
    assert result.log_likelihood == pytest.approx(result.model.log_likelihood(x), 1e-12)


def test_a_symbol_that_is_rare_in_long_data_keeps_its_probability():
    rng = np.random.default_rng(0)
    rolls = np.repeat(rng.integers(2, size=1000), 70) + rng.integers(2, size=70_000)
    rolls[rng.choice(len(rolls), 30, replace=False)] = np.arange(3, 33)
    result = fit(Batch(np.split(rolls, [10, 30_001])), 2, pseudocount=0, restarts=6)
    assert result.model.emission.probabilities.sum(axis=0).min() > 0
    assert result.n_parameters == 1 + 2 + 2 * 32


@pytest.mark.parametrize("seed", range(8))
def test_a_rare_state_is_kept_once_the_worst_windows_have_shown_it(seed):
    rng = np.random.default_rng(seed)
    path = np.repeat(rng.integers(2, size=2500), 40)
    path[rng.integers(99_950) + np.arange(20)] = 2
    x = rng.normal(np.array([0, 3, -4])[path])
    assert fit(x, 3, Gaussian, rng=seed).model.emission.means == pytest.approx([-4, 0, 3], abs=0.7)


@pytest.mark.parametrize(("spacing", "is_enough"), [(6, True), (0, False)])
def test_a_glance_is_enough_only_if_it_leaves_no_doubt(spacing, is_enough, monkeypatch):
    lengths, fresh = [], Starts.fresh
    monkeypatch.setattr(Starts, "fresh", lambda s: lengths.append(len(s._data.values)) or fresh(s))
    x = HMM([0.5, 0.5], STICKY, Gaussian([0, spacing], [1, 1])).sample(21_000, 0)[1]
    result = fit(x, 2, Gaussian)
    assert (max(lengths) < 4000) == is_enough and min(lengths) < 4000
    assert result.log_likelihood == pytest.approx(result.model.log_likelihood(x), 1e-12)
    assert result.log_likelihood > baum_welch(result.model, x, 20).log_likelihood - 0.5


def sticky_states(seed, N=3, T=24_000):
    moves = 0.9 * np.eye(N) + 0.1 / N
    return HMM(np.full(N, 1 / N), moves, Poisson(np.ones(N))).sample(T, seed)[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_clear_winner_needs_no_search_of_the_whole_data(seed, monkeypatch):
    verdicts, stands_out = [], search.stands_out
    monkeypatch.setattr(search, "agree", lambda *_: False)
    monkeypatch.setattr(
        search, "stands_out", lambda *given: verdicts.append(stands_out(*given)) or verdicts[-1]
    )
    x = np.random.default_rng(seed).normal(3 * sticky_states(seed))
    result = fit(x, 3, Gaussian)
    assert verdicts == [True]
    assert result.log_likelihood == pytest.approx(fit(x, 3, Gaussian, 20).log_likelihood, abs=0.01)


def test_a_winner_that_owes_its_lead_to_outliers_is_not_clear():
    x = 3 * sticky_states(15) + np.random.default_rng(15).standard_t(3, 24_000)
    assert fit(x, 3, Gaussian).log_likelihood > fit(x, 3, Gaussian, 20).log_likelihood - 0.5
