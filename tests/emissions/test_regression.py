"""Switching regressions, against SciPy's density and plain least squares."""

import numpy as np
import pandas as pd
import pytest
from kinds import EMISSIONS, draw, model_of
from scipy import stats

from hmmref import (
    HMM,
    Gaussian,
    InvalidModel,
    InvalidObservation,
    Regression,
    baum_welch,
    datasets,
    fit,
    fit_supervised,
)

pytestmark = pytest.mark.filterwarnings("error")
LINES = EMISSIONS["regression"]
CROSSING = HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], Regression([[0, 1], [0.2, -1]], [0.3, 0.3]))
ROWS = draw(CROSSING, [200])[1][0]


def test_the_density():
    rows = np.random.default_rng(0).normal(size=(5, 3))
    means = np.c_[np.ones(5), rows[:, 1:]] @ LINES.coefficients.T
    expected = stats.norm.logpdf(rows[:, :1], means, LINES.variances**0.5)
    np.testing.assert_allclose(LINES.log_density(rows), expected, 1e-12)


def test_an_update_is_weighted_least_squares(backend):
    model = model_of("regression")
    rows = draw(model)[1][0]
    new = baum_welch(model, rows, 1).model.emission
    for j, w in enumerate(model.smooth(rows).T):
        weighted = np.c_[rows[:, 0], np.ones(len(rows)), rows[:, 1:]] * w[:, None] ** 0.5
        line, (squares,), *_ = np.linalg.lstsq(weighted[:, 1:], weighted[:, 0])
        np.testing.assert_allclose(new.coefficients[j], line, 1e-9)
        assert new.variances[j] == pytest.approx(squares / w.sum(), 1e-9)


def test_the_federal_funds_rate_has_its_published_likelihood():
    """Stata's estimates for one shared variance, as statsmodels' tests quote them."""
    rate = datasets.federal_funds()["rate"]
    lines = Regression([[0.724457, 0.7631424], [-0.0988764, 1.061174]], [0.6915759**2] * 2)
    p, q = 0.6378175, 0.1306295
    model = HMM(np.array([q, 1 - p]) / (q + 1 - p), [[p, 1 - p], [q, 1 - q]], lines)
    rows = pd.DataFrame({"rate": rate, "lag": rate.shift()}).dropna()
    assert model.log_likelihood(rows) == pytest.approx(-264.71069, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_fit_separates_states_that_differ_only_in_slope(seed):
    rows = draw(CROSSING, [200], seed=seed)[1][0]
    found = fit(rows, 2, Regression, restarts=3, pseudocount=0)
    assert found.log_likelihood > baum_welch(CROSSING, rows).log_likelihood - 1e-3


@pytest.mark.parametrize(
    ("unit", "offset"), [([1, 1], [0, 1e9]), ([1e-50, 1e50], [0, 0]), ([1e6, -1e-6], [1e12, 1])]
)
def test_units_do_not_matter(unit, offset):
    moved = ROWS * unit + offset
    plain, other = (fit(rows, 2, Regression, restarts=4) for rows in (ROWS, moved))
    np.testing.assert_allclose(other.model.smooth(moved), plain.model.smooth(ROWS), atol=1e-3)
    shift = len(ROWS) * np.log(unit[0])
    # Rounding moves the place where the run stops, and only the objective is level there.
    assert other.objective[-1] + shift == pytest.approx(plain.objective[-1], abs=1e-5)


@pytest.mark.parametrize(
    "idle", [0 * ROWS[:, 1], 0 * ROWS[:, 1] + 0.1, 1.8 * ROWS[:, 1] + 32, [0.3, 0.1 + 0.2] * 100]
)
def test_a_constant_or_collinear_regressor_changes_nothing(idle, backend):
    plain = fit(ROWS, 2, Regression, restarts=2).model.emission
    found = fit(np.c_[ROWS, idle], 2, Regression, restarts=2).model.emission
    np.testing.assert_allclose(found.coefficients, np.c_[plain.coefficients, [0, 0]], atol=1e-3)


def test_with_no_regressor_it_is_a_gaussian():
    flow = datasets.nile().values
    line, normal = (fit(flow, 2, kind, restarts=4) for kind in (Regression, Gaussian))
    assert (line.log_likelihood, line.bic) == pytest.approx((normal.log_likelihood, normal.bic))
    assert line.model.sample(3, rng=0)[1].shape == (3, 1)


def test_a_missing_y_is_a_missing_step_whatever_its_regressors():
    rows = [[[1, 2], gap, [0, 1]] for gap in (None, [None, 3], [None, None])]
    assert len({CROSSING.log_likelihood(each) for each in rows}) == 1


def test_a_missing_regressor_names_its_row():
    frame = pd.DataFrame({"y": ROWS[:, 0]}).assign(lag=lambda table: table["y"].shift())
    with pytest.raises(InvalidObservation, match=r"step 0: the regressor in column 1 .* 'lag'"):
        fit(frame, 2, Regression)


def test_a_line_through_two_points_has_collapsed():
    rows = np.r_[ROWS, [[50, 1], [60, 2]]]
    start = HMM([0.5, 0.5], CROSSING.transition, Regression([[0, 0], [40, 10]], [1, 1]))
    with pytest.warns(UserWarning, match="state 1 has collapsed"):
        assert baum_welch(start, rows).collapsed == (1,)
    assert not fit(rows, 2, Regression).collapsed


def test_an_exact_relation_gets_a_warning():
    with pytest.warns(UserWarning, match="give y exactly"):
        fit_supervised(np.c_[3 * ROWS[:, 1] + 1, ROWS[:, 1]], [0, 1] * 100, Regression)


def test_sampling_needs_the_regressors():
    with pytest.raises(InvalidObservation, match="without its regressors"):
        LINES.sample(np.zeros(3, int), np.random.default_rng(0))


@pytest.mark.parametrize("arguments", [([1, 2], [1, 1]), ([[1, 2]], [1, 1]), ([[1, 2]], [0])])
def test_bad_parameters(arguments):
    with pytest.raises(InvalidModel):
        Regression(*arguments)
