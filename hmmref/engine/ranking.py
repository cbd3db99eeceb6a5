"""The n best paths of one sequence.

Every path but the best follows a better one back from the end, leaves it at some step t, and takes
the best way from there to the start. Viterbi's δ prices all of those detours at once.
"""

import numpy as np

from hmmref.arrays import Indices
from hmmref.engine import paths
from hmmref.engine.backends import backend
from hmmref.engine.trellis import Trellis


def n_best(trellis: Trellis, n: int) -> list[tuple[Indices, float]]:
    """Up to ``n`` possible paths with their log probabilities, best first."""
    chain, rows = trellis.chain, trellis.rows
    T, N = len(rows), chain.n_states
    psi, delta, path = chain.log_A.pointers(T), np.empty((T, N)), np.empty(T, np.intp)
    score = chain.log_A.run(paths.viterbi, chain.log_ends, trellis.log_B, rows, psi, delta, path)
    trellis.require_possible(np.array([score]))
    found, t = [(path, float(score))], T
    costs, detours = np.empty(0), np.empty(0, np.intp)  # a detour is (parent × T + t) × N + state
    while wanted := n - len(found):
        # Price the detours from the latest path, before the step at which it left its parent.
        taken = np.arange(t), path[:t]
        options = delta[:t] + chain.log_arrivals[np.append(path[1 : t + 1], N)[:t]]
        prices = options[taken][:, None] - options - score
        prices[taken] = np.inf
        # Keep only as many detours as could still be wanted.
        new = np.flatnonzero(prices < (costs[-1] if len(costs) == wanted else np.inf))
        if len(new) > wanted:
            new = new[prices.flat[new] <= np.partition(prices.flat[new], wanted)[wanted]]
        costs = np.append(costs, prices.flat[new])
        detours = np.append(detours, (len(found) - 1) * T * N + new)
        order = costs.argsort(kind="stable")[:wanted]
        if not len(order):
            break
        # Take the cheapest.
        parent, t, state = map(int, np.unravel_index(detours[order[0]], (n, T, N)))
        path, score = found[parent][0].copy(), -float(costs[order[0]])
        backend().prepared(paths.backtrack)(psi, state, path[: t + 1])
        found.append((path, score))
        costs, detours = costs[order[1:]], detours[order[1:]]
    return found
