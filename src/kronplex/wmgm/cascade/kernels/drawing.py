"""The two random steps of a sweep: offering each mover another family, and drawing its leaf.

The trees lie end to end: place t·n + u is node u in tree t, and leaves are numbered right through.
"""

import numpy as np

from kronplex._jit.compiler import jit_lean
from kronplex._jit.lanes import LANES, exp, largest, load, log, maximum, spread, store
from kronplex._types import Array
from kronplex.wmgm.cascade.kernels.strips import FAMILY_LEVELS, KIN, Network, n_sides


@jit_lean
def offer(network: Network, labels: Array, movers: Array, uniforms: Array, families: Array) -> None:
    """Each mover's family, and that of a node with a neighbour in common: −1 if it is the same.

    Three short loops let the processor wait for many reads at once.
    """
    bounds, partners, last = network.bounds, network.partners, n_sides(network) - 1
    for i in range(len(movers)):
        u = movers[i] % len(bounds)
        first, stop = bounds[u, 0], bounds[u, last + 1]
        entry = first + int(uniforms[i, 0] * (stop - first))
        families[i, 0] = last if entry < bounds[u, 1] else 0  # the side that leads back
        families[i, 1] = partners[entry]
    for i in range(len(movers)):
        side, v = families[i, 0], families[i, 1]
        first, stop = bounds[v, side], bounds[v, side + 1]
        families[i, 1] = partners[first + int(uniforms[i, 1] * (stop - first))]
    for i in range(len(movers)):
        place = movers[i] - movers[i] % len(bounds) + families[i, 1]
        own, other = labels[movers[i]] >> FAMILY_LEVELS, labels[place] >> FAMILY_LEVELS
        families[i, 0], families[i, 1] = own, -1 if other == own else other


@jit_lean
def choose(
    sizes: Array, labels: Array, movers: Array, uniforms: Array, families: Array, scores: Array
) -> None:
    """Draw each mover's leaf. An empty leaf stays empty. `scores` is overwritten."""
    for i in range(len(movers)):
        own = load(sizes, (LANES * families[i, 0],))
        own -= load(KIN, (0, labels[movers[i]] % LANES, 0)) * 0.9
        other = load(sizes, (LANES * max(families[i, 1], 0),)) * np.float32(families[i, 1] >= 0)
        highest = spread(-1e30)
        for k, size in enumerate((own, other)):
            found = load(scores, (i, LANES * k)) + log(maximum(size, 0.1))
            found -= maximum(0.05 - size, 0.0) * 1e30
            store(scores, (i, LANES * k), found)
            highest = maximum(highest, found)
        for at in range(0, 2 * LANES, LANES):
            found = load(scores, (i, at)) - largest(highest)
            store(scores, (i, at), maximum(exp(found) - 1e-15, 0.0))
    for i in range(len(movers)):
        for at in range(1, 2 * LANES):
            scores[i, at] += scores[i, at - 1]
    for i in range(len(movers)):
        left, choice = np.float64(uniforms[i, 2]) * scores[i, -1], 0
        for at in range(2 * LANES - 1):
            choice += scores[i, at] <= left
        labels[movers[i]] = LANES * families[i, choice // LANES] + choice % LANES
