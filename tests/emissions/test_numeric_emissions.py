"""Densities and updates against 60-digit figures, SciPy and hmmlearn."""

import json
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from kinds import DIAGONALS, EMISSIONS, MATRICES, MEANS, START, TRANSITION, draw, model_of
from scipy import optimize, stats

from book.conftest import NO_WHEELS
from hmmref import (
    HMM,
    Batch,
    Categorical,
    Gaussian,
    GaussianMixture,
    InvalidModel,
    InvalidObservation,
    Poisson,
    baum_welch,
    fit_supervised,
)
from hmmref.emissions import kernels
from hmmref.emissions.moments import Moments

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("backend")]
CASES = json.loads((Path(__file__).parents[1] / "cases/hard_gaussian.json").read_text())


def expanded(sequence):
    return np.repeat(*zip(*sequence["runs"])) if isinstance(sequence, dict) else np.array(sequence)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_hard_case(case):
    model = HMM(case["start"], case["transition"], Gaussian(case["means"], case["variances"]))
    expected = case["expected"]
    if "em_step" in expected:
        result = baum_welch(model, Batch(case["sequences"]), max_iter=1)
        new = result.model
        assert result.history[0] == pytest.approx(expected["log_likelihood"], rel=1e-12)
        found = new.start, new.transition, new.emission.means, new.emission.covariances
        for array, name in zip(found, ("start", "transition", "means", "variances")):
            np.testing.assert_allclose(array, expected["em_step"][name], rtol=1e-12)
        return
    obs = expanded(case["observations"])
    assert model.log_likelihood(obs) == pytest.approx(expected["log_likelihood"], rel=1e-12)
    best = model.viterbi(obs)
    assert best.log_probability == pytest.approx(expected["viterbi_log_probability"], rel=1e-12)
    assert np.array_equal(best.path, expanded(expected["viterbi_path"]))
    for name, table in ("posterior", model.smooth(obs)), ("filtered", model.filter(obs)):
        for step, row in expected[name].items():
            np.testing.assert_allclose(table[int(step)], row, rtol=1e-9)


def test_a_missing_coordinate_is_integrated_out():
    rng = np.random.default_rng(0)
    means, roots = rng.normal(size=(2, 11)), rng.normal(size=(2, 11, 14))
    x = np.where(rng.random((300, 11)) < 0.1, np.nan, rng.normal(size=(300, 11)))
    for matrices, full in (roots @ roots.mT, True), (roots @ roots.mT * np.eye(11), False):
        emission = Gaussian(means, matrices if full else matrices.diagonal(0, 1, 2))
        for row, found in zip(x, emission.log_density(x)):
            seen = ~np.isnan(row)
            normal = stats.multivariate_normal(means[1, seen], matrices[1][np.ix_(seen, seen)])
            assert found[1] == pytest.approx(normal.logpdf(row[seen]), rel=1e-11)


def test_a_matrix_with_one_entry_is_fitted_as_a_variance():
    x = np.random.default_rng(0).normal(np.repeat([0, 3], 40))[:, None]
    x[::7] = np.nan
    models = [
        HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], Gaussian([[1], [2]], np.ones(shape)))
        for shape in ((2, 1, 1), (2, 1))
    ]
    full, diagonal = (baum_welch(model, x, 1).model.emission for model in models)
    seen, gamma = x[~np.isnan(x)], models[0].smooth(x)[~np.isnan(x[:, 0])]
    expected = [np.cov(seen, aweights=weights, ddof=0) for weights in gamma.T]
    assert full.covariances.shape == (2, 1, 1) and not full.covariances.flags.writeable
    for emission in (full, diagonal):
        np.testing.assert_allclose(emission.covariances.ravel(), expected, 1e-12)


@pytest.mark.parametrize(("D", "share"), [(2, 0.3), (4, 0.7), (19, 0.1)])
def test_gaps_are_filled_by_regression_on_what_was_seen_in_any_units(D, share):
    rng = np.random.default_rng(D)
    means, roots, weights = rng.normal(size=(2, D)), rng.normal(size=(2, D, D + 3)), rng.random(150)
    x = np.where(rng.random((150, D)) < share, np.nan, rng.normal(size=(150, D)))
    matrices, filled, left = roots @ roots.mT, x.copy(), np.zeros((D, D))
    for row, weight in zip(filled, weights):
        seen, lost = ~np.isnan(row), np.isnan(row)
        slopes = np.linalg.solve(matrices[1][np.ix_(seen, seen)], matrices[1][seen]).T
        row[lost] = (means[1] + slopes @ (row - means[1])[seen])[lost]
        left += weight * (matrices[1] - slopes @ matrices[1][seen])
    mean = np.average(filled, 0, weights)
    scatter = (filled - mean).T * weights @ (filled - mean) + left
    units = 10.0 ** rng.integers(-50, 50, D)
    emission = Gaussian(means * units, matrices * np.outer(units, units))
    found = emission.statistics(x * units, np.column_stack([1 - weights, weights]))
    np.testing.assert_allclose(found.mean[1] / units, mean, 1e-10, 1e-12)
    np.testing.assert_allclose(found.scatter[1] / np.outer(units, units), scatter, 1e-10, 1e-10)
    assert emission.log_density(np.full((1, D), np.nan)).tolist() == [[0, 0]]


def test_missing_coordinates_give_the_maximum_likelihood_covariance():
    rng = np.random.default_rng(0)
    x = rng.multivariate_normal(MEANS[0], MATRICES[0], 200)
    x[x[:, 0] > 0.3, 1] = np.nan  # dropping these rows would bias the second mean

    def loss(p):
        root = np.array([[p[2], 0], [p[3], p[4]]])
        return -Gaussian([p[:2]], [root @ root.T]).log_density(x).sum()

    direct = optimize.minimize(loss, [0, 0, 1, 0, 1])
    emission = fit_supervised(x, [0] * 200, Gaussian).emission
    assert -emission.log_density(x).sum() == pytest.approx(direct.fun, abs=1e-4)
    np.testing.assert_allclose(emission.means[0], direct.x[:2], atol=1e-3)


@pytest.mark.parametrize("rate", [1e-300, 0.3, 99.5, 120, 1e4, 1e9, 1e15])
def test_poisson_keeps_its_digits(rate):
    counts = np.floor([0, 1, 99, 100, rate / 3, rate, rate + 3 * rate**0.5])
    with mpmath.workdps(60):
        exact = [k * mpmath.log(rate) - rate - mpmath.loggamma(k + 1) for k in counts.tolist()]
    found = Poisson([rate]).log_density(counts)[:, 0]
    np.testing.assert_allclose(found, np.array(exact, float), rtol=1e-12 if rate < 1e9 else 1e-8)


def test_a_rate_of_zero_emits_only_zeros_and_stays():
    model = HMM([0.5, 0.5], [[0.8, 0.2], [0.4, 0.6]], Poisson([0, 3]))
    assert model.smooth([0, 2, 0])[1].tolist() == [0, 1]
    result = baum_welch(model, [0, 0, 0, 2, 5, 0, 0], pseudocount=1)
    assert result.model.emission.rates[0] == 0 and result.n_parameters == 4


@pytest.mark.parametrize("full", [False, True])
def test_moments_far_from_zero_add_exactly(full):
    rng = np.random.default_rng(0)
    x, weights = np.round(rng.normal(size=(500, 2)) * 64) / 64, rng.random((500, 3))
    weights[:200, 2] = 0
    far = Moments.of(x[:200] + 1e9, weights[:200], MEANS, full)
    far += Moments.of(x[200:] + 1e9, weights[200:], MEANS + 1e9, full)
    for k in range(3):
        scatter = np.cov(x.T, aweights=weights[:, k], ddof=0) * weights[:, k].sum()
        np.testing.assert_allclose(far.scatter[k], scatter if full else np.diag(scatter), 1e-12)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(("T", "D"), [(0, 2), (1, 1), (257, 4), (700, 9), (60_000, 5)])
def test_the_gaussian_passes_equal_their_formulas(T, D, full):
    rng = np.random.default_rng(0)
    x, weights, means = rng.normal(size=(T, D)), rng.random((T, 3)), rng.normal(size=(3, D))
    whiteners = np.tril(rng.normal(size=(3, D, D))) if full else rng.random((3, D))
    d = x[:, None] - means
    z = np.einsum("kij,tkj->tki", whiteners, d) if full else whiteners * d
    formulas = "tk->k", "tk,tki->ki", "tk,tki,tkj->kij" if full else "tk,tki,tki->ki"
    for order in "CF":
        found = kernels.log_densities(x, means, whiteners, np.arange(3.0), order)
        np.testing.assert_allclose(found, np.arange(3) - (z * z).sum(axis=2) / 2, 1e-10, 1e-12)
        for power, sums in enumerate(kernels.centred_sums(x, weights.copy(order), means, full)):
            expected = np.einsum(formulas[power], weights, *[d] * power)
            np.testing.assert_allclose(sums, expected, 1e-10, 1e-12)


@pytest.mark.parametrize("T", [0, 1, 257, 60_000])
def test_the_mixture_passes_equal_their_formulas(T):
    rng = np.random.default_rng(0)
    densities, weights = rng.normal(size=(T, 2, 3)) * [[1], [400]], rng.random((T, 2))
    densities[:1, 0] = -np.inf
    log_weights = np.array([[-2, -np.inf, -0.1], [-1, -0.5, -3]])
    expected = np.logaddexp.reduce(densities + log_weights, axis=2)
    with np.errstate(invalid="ignore"):
        shares = np.nan_to_num(np.exp(densities + log_weights - expected[:, :, None]))
    table = densities.reshape(T, 6).copy("F")
    np.testing.assert_allclose(kernels.mixed(log_weights, table), expected, 1e-10, 1e-12)
    found = kernels.shared_out(weights, log_weights, table).reshape(T, 2, 3)
    np.testing.assert_allclose(found, shares * weights[:, :, None], 1e-10, 1e-300)


def test_a_start_1e9_away_from_the_data_gives_the_exact_variance():
    x = np.array([0.25, -0.5, 1, 4.5, 3.25])
    emission = baum_welch(HMM([1], [[1]], Gaussian([0], [1])), x + 1e9, 1).model.emission
    assert emission.covariances[0] == pytest.approx(x.var(), rel=1e-13)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_states_1e9_apart_keep_their_own_variances(covariance):
    path = np.repeat([0, 1], 50)
    noise = np.round(np.random.default_rng(0).normal(size=(100, 2)) * 64) / 64
    learned = fit_supervised(noise + 1e9 * path[:, None], path, Gaussian, covariance=covariance)
    matrix = np.cov(noise[50:].T, ddof=0)
    expected = matrix if covariance == "full" else np.diag(matrix)
    np.testing.assert_allclose(learned.emission.covariances[1], expected, rtol=1e-12)


def hmmlearn_twin(kind, emission):
    hmm = pytest.importorskip("hmmlearn.hmm", reason=NO_WHEELS["hmmlearn"])
    options = {"n_components": 3, "n_iter": 1, "init_params": ""}
    if kind == "categorical":
        twin = hmm.CategoricalHMM(**options)
        twin.emissionprob_ = emission.probabilities
    elif "poisson" in kind:
        twin = hmm.PoissonHMM(**options)
        twin.lambdas_ = emission.rates.reshape(3, -1)
    else:
        full = "full" in kind
        options["covariance_type"] = "full" if full else "diag"
        if "mixture" in kind:
            twin, shape = hmm.GMMHMM(n_mix=2, **options), (3, 2, -1)
            twin.weights_ = emission.weights
        else:
            twin, shape = hmm.GaussianHMM(covars_prior=0, **options), (3, -1)
        twin.means_ = emission.means.reshape(shape)
        twin.covars_ = emission.covariances if full else emission.covariances.reshape(shape)
    twin.startprob_, twin.transmat_ = np.array(START), np.array(TRANSITION)
    return twin


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "kind",
    [
        kind
        for kind, emission in EMISSIONS.items()
        if isinstance(emission, Categorical | Poisson | Gaussian | GaussianMixture)
    ],
)
def test_an_update_agrees_with_hmmlearn(kind):
    model = model_of(kind)
    data = draw(model)[1]
    result = baum_welch(model, data, max_iter=1)
    twin = hmmlearn_twin(kind, model.emission)
    twin.fit(data.items.reshape(len(data.items), -1), np.diff(data.bounds))
    new, emission = result.model, result.model.emission
    assert result.history[0] == pytest.approx(twin.monitor_.history[0], rel=1e-10)
    pairs = [(new.start, twin.startprob_), (new.transition, twin.transmat_)]
    if kind == "categorical":
        pairs += [(emission.probabilities, twin.emissionprob_)]
    elif "poisson" in kind:
        pairs += [(emission.rates, twin.lambdas_)]
    elif "mixture" in kind:
        # hmmlearn takes a mixture's covariances about the old means, which adds the move squared.
        move = emission.means - model.emission.means
        extra = move[..., None] * move[..., None, :] if "full" in kind else move**2
        pairs += [(emission.weights, twin.weights_), (emission.means, twin.means_)]
        pairs += [(emission.covariances + extra, twin.covars_)]
    else:
        pairs += [(emission.means, twin.means_), (emission.covariances, twin._covars_)]
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours.ravel(), theirs.ravel(), rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Poisson([1, -2]), r"rates\[1\] is -2"),
        (lambda: Poisson(3), "shape"),
        (lambda: Gaussian([0, 1], [1, 0]), r"covariances\[1\] is 0"),
        (lambda: Gaussian([0, np.nan], [1, 1]), "finite"),
        (lambda: Gaussian([0, 1], np.eye(2)), r"must be \(2,\)"),
        (lambda: Gaussian(MEANS, [1, 1, 1]), r"\(3, 2\) for diagonals or \(3, 2, 2\)"),
        (lambda: Gaussian([[0, 0]], [[[1, 0.5], [0, 1]]]), "symmetric"),
        (lambda: Gaussian([[0, 0]], [[[1, 1], [1, 1]]]), "positive definite"),
        (lambda: GaussianMixture([[0.5, 0.4]], [[0, 1]], [[1, 1]]), "sums to 0.9"),
        (lambda: GaussianMixture([[0.5, 0.5]], MEANS, DIAGONALS), "1 states of 2 components"),
    ],
)
def test_bad_parameters_are_named(build, message):
    with pytest.raises(InvalidModel, match=message):
        build()


@pytest.mark.parametrize(
    ("kind", "obs", "message"),
    [
        ("poisson", [1, -1], "step 1: the count -1 is negative"),
        ("poisson", np.array([1, -1]), "step 1: the count -1 is negative"),
        ("poisson", [1, 2, 2.5], "step 2: the count 2.5 is not whole"),
        ("poisson-vector", [[1, 2], [0.5, 1]], "step 1: the count 0.5"),
        ("scalar", [0, np.inf], "step 1: the value is infinite"),
        ("scalar", [0.5, "1,5"], "step 1: expected a real number, not '1,5'"),
        ("scalar", "123", "not text"),
        ("scalar", np.array([1j]), "real number"),
        ("scalar", [[1, 2], [3]], "Batch"),
        ("scalar", [[1, 2], [3, 4]], "Batch"),
        ("full", [[1, 2, 3]], "expects 2 numbers a step"),
        ("full", np.zeros((4, 5, 2)), "Batch"),
        ("full", Batch([[[1, 2]], [[1, 2], [-np.inf, 0]]]), "sequence 1, step 1"),
    ],
)
def test_bad_observations_are_named(kind, obs, message):
    with pytest.raises(InvalidObservation, match=message):
        model_of(kind).log_likelihood(obs)


def test_every_way_to_hold_numbers_gives_the_same():
    model, x = model_of("scalar"), np.array([1, np.nan, 5])
    same = [1, None, 5], x[:, None], x.astype(np.float32), np.ma.masked_invalid(x)
    for obs in (*same, pd.Series([1, pd.NA, 5]), pd.DataFrame({"x": x}, dtype="Float64")):
        assert model.log_likelihood(obs) == model.log_likelihood(x)


def test_data_beyond_the_range_of_floats_is_impossible_rather_than_nan():
    for kind in ("full", "mixture-full"):
        assert model_of(kind).log_likelihood([[0, 0], [1e200, -1e200]]) == -np.inf
