"""The algorithms as first derived, with probabilities multiplied out (chapters 2 to 8)."""

from typing import Any, NamedTuple

import numpy as np

from hmmref.alphabet import Alphabet
from hmmref.checks import whole_number
from hmmref.errors import InvalidObservation
from hmmref.textbook.checks import Table, product_form, require_possible


class Viterbi(NamedTuple):
    """The best path, its probability P̄ = max P(O, Q), and the tables δ and ψ (T × N)."""

    path: Table
    probability: Any
    delta: Table
    psi: Table


class Posteriors(NamedTuple):
    """γ (T × N) and ξ ((T − 1) × N × N)."""

    gamma: Table
    xi: Table


class Parameters(NamedTuple):
    """A model λ = (π, A, B)."""

    pi: Table
    A: Table
    B: Table


@product_form
def joint(pi: Table, A: Table, B: Table, obs: Table, path: Table) -> Any:
    """P(O, Q): the probability of following ``path`` and emitting ``obs`` (chapter 2)."""
    p = pi[path[0]] * B[path[0], obs[0]]
    for t in range(1, len(obs)):
        p *= A[path[t - 1], path[t]] * B[path[t], obs[t]]
    return p


@product_form
def forward(pi: Table, A: Table, B: Table, obs: Table) -> Table:
    """α_t(j) = P(o_1 … o_t, q_t = j), as a T × N table (chapter 3)."""
    T, N = len(obs), len(pi)
    alpha = np.zeros((T, N), dtype=pi.dtype)
    alpha[0] = pi * B[:, obs[0]]
    for t in range(1, T):
        for j in range(N):
            alpha[t, j] = (alpha[t - 1] * A[:, j]).sum() * B[j, obs[t]]
    return alpha


@product_form
def likelihood(pi: Table, A: Table, B: Table, obs: Table) -> Any:
    """P(O) = Σ_j α_T(j) (chapter 3)."""
    return forward(pi, A, B, obs)[-1].sum()


@product_form
def backward(pi: Table, A: Table, B: Table, obs: Table) -> Table:
    """β_t(i) = P(o_{t+1} … o_T | q_t = i), as a T × N table (chapter 4)."""
    T, N = len(obs), len(pi)
    beta = np.ones((T, N), dtype=pi.dtype)
    for t in range(T - 2, -1, -1):
        for i in range(N):
            beta[t, i] = (A[i] * B[:, obs[t + 1]] * beta[t + 1]).sum()
    return beta


@product_form
def posteriors(pi: Table, A: Table, B: Table, obs: Table) -> Posteriors:
    """γ_t(i) = P(q_t = i | O) and ξ_t(i, j) = P(q_t = i, q_{t+1} = j | O) (chapter 4)."""
    T, N = len(obs), len(pi)
    alpha, beta = forward(pi, A, B, obs), backward(pi, A, B, obs)
    require_possible(alpha)
    p = alpha[-1].sum()
    gamma = alpha * beta / p
    xi = np.zeros((T - 1, N, N), dtype=pi.dtype)
    for t in range(T - 1):
        for i in range(N):
            xi[t, i] = alpha[t, i] * A[i] * B[:, obs[t + 1]] * beta[t + 1] / p
    return Posteriors(gamma, xi)


@product_form
def viterbi(pi: Table, A: Table, B: Table, obs: Table) -> Viterbi:
    """The most probable path; ties go to the lowest state index (chapter 5)."""
    T, N = len(obs), len(pi)
    delta = np.zeros((T, N), dtype=pi.dtype)
    psi = np.zeros((T, N), dtype=int)
    delta[0] = pi * B[:, obs[0]]
    for t in range(1, T):
        for j in range(N):
            arriving = delta[t - 1] * A[:, j]
            psi[t, j] = arriving.argmax()
            delta[t, j] = arriving.max() * B[j, obs[t]]
    require_possible(delta)
    path = backtrack(psi, delta[-1].argmax())
    return Viterbi(path, delta[-1].max(), delta, psi)


def backtrack(psi: Table, last: int | np.intp) -> Table:
    """Follow the back-pointers ψ from the state ``last`` to the first step (chapter 5)."""
    T = len(psi)
    path = np.zeros(T, dtype=int)
    path[-1] = last
    for t in range(T - 2, -1, -1):
        path[t] = psi[t + 1, path[t + 1]]
    return path


def count(sequences: Any, paths: Any, N: int, M: int) -> Parameters:
    """The maximum-likelihood model for labelled sequences (chapter 7).

    A row with no counts is not determined by the data, and comes back uniform.
    """
    pi, A, B = np.zeros(N), np.zeros((N, N)), np.zeros((N, M))
    for obs, path in _labelled(sequences, paths, N, M):
        pi[path[0]] += 1
        for t in range(len(obs) - 1):
            A[path[t], path[t + 1]] += 1
        for t in range(len(obs)):
            B[path[t], obs[t]] += 1
    return Parameters(pi / pi.sum(), rows(A, otherwise=1 / N), rows(B, otherwise=1 / M))


@product_form
def reestimate(pi: Table, A: Table, B: Table, obs: Table) -> Parameters:
    """One Baum-Welch update; a row with no expected counts stays as it was (chapter 8)."""
    gamma, xi = posteriors(pi, A, B, obs)
    moves = xi.sum(axis=0)
    emissions = np.zeros_like(B)
    for t in range(len(obs)):
        emissions[:, obs[t]] += gamma[t]
    return Parameters(gamma[0], rows(moves, otherwise=A), rows(emissions, otherwise=B))


def rows(counts: Table, otherwise: Table | float) -> Table:
    """Divide each row by its sum; a row of zeros is taken from ``otherwise``."""
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), otherwise)


def _labelled(sequences: Any, paths: Any, N: int, M: int) -> list[tuple[Table, Table]]:
    if not 0 < len(sequences) == len(paths):
        raise InvalidObservation(f"there are {len(sequences)} sequences and {len(paths)} paths")
    symbols = Alphabet(whole_number(M, "M"), None, "symbol")
    encoded, states = map(symbols.encode, sequences), Alphabet(N, None, "state")
    return [(obs, states.encode_path(path, len(obs))) for obs, path in zip(encoded, paths)]
