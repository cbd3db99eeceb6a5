"""Measurements: b_j(x) is the normal density with mean μ_j and covariance Σ_j (chapter 11).

The update is the weighted mean and covariance, μ_j = Σ_t γ_t(j) x_t / Σ_t γ_t(j) and likewise Σ_j.
"""

from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmref.arrays import Floats, Immutable, Indices, increasing, least, ratio
from hmmref.checks import parameter
from hmmref.data import Columns, Items
from hmmref.emissions import covariance as rules
from hmmref.emissions import missing
from hmmref.emissions.base import (
    Emission,
    Values,
    as_columns,
    by_column,
    column_names,
    has_gaps,
    thresholds,
)
from hmmref.emissions.kernels import log_densities
from hmmref.emissions.moments import Moments
from hmmref.errors import InvalidModel

Covariance = Literal["full", "diagonal"]


class Gaussian(Immutable, Emission):
    """Each state emits a normally distributed number or vector (chapter 11).

    Single coordinates of a vector may be missing.

    Parameters
    ----------
    means : array of length N, or N × D
        For numbers, or for vectors.
    covariances : array
        Variances, not standard deviations, in the shape of ``means``; or N × D × D matrices.

    Attributes
    ----------
    means, covariances
        The arguments, read-only.

    Examples
    --------
    >>> from hmmref import HMM, Gaussian
    >>> emission = Gaussian(means=[[0, 0], [5, 5]], covariances=[[1, 1], [4, 4]])
    >>> model = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], emission)
    >>> model.viterbi([[0.3, -1], [None, 6], [4, 7]]).path
    array([0, 1, 1])
    """

    means: Floats
    covariances: Floats
    _means: Floats  # N × D, even for numbers
    _covariances: Floats  # N × D, or N × D × D if ``_full``
    _full: bool
    _factors: tuple[Floats, Floats]
    _scale: rules.Scale  # of the data, to which the floor and the prior refer

    def __init__(self, means: ArrayLike, covariances: ArrayLike) -> None:
        means, covariances = parameter(means, "means"), parameter(covariances, "covariances")
        if means.ndim not in (1, 2):
            raise InvalidModel(f"means has shape {means.shape}, but must be (N,) or (N, D)")
        rules.check_covariances(covariances, means.shape, vectors=means.ndim == 2)
        self._set(**_forms(means, covariances), shape=means.shape[1:])
        (N, D), full = self._means.shape, self._covariances.ndim == 3
        self._set(n_states=N, n_parameters=N * (D + (D * (D + 1) // 2 if full else D)))
        typical = rules.diagonals(self._covariances).sum(axis=0) / N
        self._set(_full=full, _scale=rules.Scale(typical, rules.FLOOR * typical, np.inf + typical))

    def __repr__(self) -> str:
        kind = "full" if self.covariances.ndim == 3 else "diagonal"
        detail = f", {self.shape[0]} dimensions, {kind} covariances" if self.shape else ""
        return f"<Gaussian: {self.n_states} states{detail}>"

    def log_density(self, values: Values, order: Literal["C", "F"] = "C") -> Floats:
        x = self._points(values)
        if has_gaps(x):
            return missing.marginal_log_densities(x, self._means, self._covariances, order)
        return log_densities(x, self._means, *self._factors, order)

    def statistics(self, values: Values, weights: Floats) -> Moments:
        x = self._points(values)
        if has_gaps(x):
            return missing.moments(x, weights, self._means, self._covariances)
        return Moments.of(x, weights, self._means, self._full)

    def updated(self, statistics: Moments, pseudocount: float) -> Self:
        count, prior = statistics.count, self._scale.typical
        means = np.where(count > 0, statistics.mean, self._means)
        if self._full:
            count, prior = count[:, :, None], np.diag(prior)
        scatter, count = statistics.scatter + pseudocount * prior, count + pseudocount
        estimates = ratio(scatter, count, self._covariances)
        covariances = np.where(count > 0, rules.floored(estimates, self._scale.floor), estimates)
        if self._full:
            if not np.array_equal(covariances, estimates):
                rules.refuse_collinear(statistics)
            covariances = (covariances + covariances.mT) / 2
        return self._with(means, covariances)

    def sample(self, path: Indices, rng: np.random.Generator) -> Any:
        noise = rng.standard_normal((len(path), self._means.shape[1]))
        if self._full:
            for state, root in enumerate(np.linalg.cholesky(self._covariances)):
                noise[path == state] @= root.T
        else:
            noise *= np.sqrt(self._covariances)[path]
        return (self._means[path] + noise).reshape(-1, *self.shape)

    def cdf(self, values: Values, column: int = 0) -> Floats:
        from scipy.special import ndtr

        deviations = np.sqrt(rules.diagonals(self._covariances)[:, column])
        return np.asarray(ndtr((thresholds(values, column) - self._means[:, column]) / deviations))

    def expectation(self, values: Values, column: int = 0) -> Floats:
        return self._means[:, column]

    def estimates(self, columns: Columns) -> dict[str, Floats]:
        variances = rules.diagonals(self._covariances).reshape(self.means.shape)
        found = by_column(columns, self.shape, {"mean": self.means, "variance": variances})
        if self._full:
            for (i, a), (j, b) in combinations(enumerate(column_names(columns, *self.shape)), 2):
                found[f"cov({a}, {b})"] = self.covariances[:, i, j]
        return found

    @classmethod
    def blank(cls, items: Items, n_states: int, covariance: Covariance = "full") -> Self:
        """Every state at the mean and the variances of the data."""
        if covariance not in ("full", "diagonal"):
            raise ValueError(f"covariance must be 'full' or 'diagonal', not {covariance!r}")
        values = as_columns(items)
        shape = (n_states, *values.shape[1:])
        unit = cls(np.zeros(shape), np.ones(shape)).adapted(values)
        variances = np.nanvar(values, axis=0)
        if covariance == "full" and values.ndim == 2:
            variances = np.diag(variances)
        means = np.nanmean(values, axis=0)
        new = cls(*(np.repeat([part], n_states, axis=0) for part in (means, variances)))
        return new._replaced(_scale=unit._scale)

    def adapted(self, values: Values) -> Self:
        scale = np.array(self._scale)
        for d, column in enumerate(np.ascontiguousarray(self._points(values).T)):
            seen = column[~np.isnan(column)] if has_gaps(column) else column
            if len(seen):
                scale[:, d] = rules.scale_of(seen, self._name(d))
        return self._replaced(_scale=rules.Scale(*scale))

    def log_prior(self) -> float:
        whiteners, peaks = self._factors
        return float(peaks.sum() - np.sum((whiteners * np.sqrt(self._scale.typical)) ** 2) / 2)

    def collapsed(self, statistics: Moments) -> tuple[int, ...]:
        """States with a handful of points, at the floor or with a tenth of the others' width."""
        count = statistics.count.max(axis=1)
        handful = rules.HANDFUL + (self.shape[0] if self._full else 0)
        if least(count) >= handful:
            return ()
        narrow = rules.narrow(count, self._covariances, self._scale.floor)
        # Two components of a mixture may share the same repeated value, however unevenly.
        alike = ((self._means[:, None] - self._means) ** 2 < self._scale.floor).all(axis=2)
        return tuple(np.flatnonzero((alike @ count < handful) & narrow).tolist())

    def ordered(self) -> tuple[Indices, Self]:
        """By mean."""
        order = increasing(self.means)
        return order, self._permuted(order)

    def _misfit(self) -> str | None:
        _, floor, n_values = self._scale
        at_floor = (rules.diagonals(self._covariances) < rules.AT_FLOOR * floor).all(axis=0)
        for d in np.flatnonzero(at_floor | (n_values <= self.n_states)).tolist():
            return (
                f"{self._name(d)} has so few different values that the variances come from its "
                "rounding: if the values are symbols, fit them with Categorical"
            )
        return None

    def _permuted(self, order: Indices) -> Self:
        return self._with(self._means[order], self._covariances[order])

    def _name(self, coordinate: int) -> str:
        return f"column {coordinate}" if self.shape else "the data"

    def _points(self, values: Values) -> Floats:
        return np.asarray(values, np.float64).reshape(len(values), self._means.shape[1])

    def _with(self, means: Floats, covariances: Floats) -> Self:
        means = means.reshape(self.means.shape)
        covariances = covariances.reshape(self.covariances.shape)
        if type(self) is not Gaussian:  # a subclass may constrain them in its constructor
            return type(self)(means, covariances)._replaced(_scale=self._scale)
        forms = _forms(parameter(means, "means"), parameter(covariances, "covariances"))
        return self._replaced(**forms)  # the floor has kept them positive definite


def _forms(means: Floats, covariances: Floats) -> dict[str, Any]:
    """The attributes that follow from these. A 1 × 1 matrix is treated as the variance it is."""
    rows = means.reshape(len(means), -1)
    matrices = covariances.reshape(rows.shape) if covariances.size == rows.size else covariances
    return {
        "means": means,
        "covariances": covariances,
        "_means": rows,
        "_covariances": matrices,
        "_factors": rules.factorise(matrices),
    }
