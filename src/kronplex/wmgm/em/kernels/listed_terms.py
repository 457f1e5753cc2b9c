"""What the listed pairs add to the bound, for any memberships."""

from typing import NamedTuple

import numpy as np

from kronplex._parallel import jit, parallel
from kronplex._types import Array
from kronplex.wmgm.em.kernels.structs import GraphArrays
from kronplex.wmgm.model.kernels.likelihood import PAIRS
from kronplex.wmgm.model.kernels.neighbours import span


class Likely(NamedTuple):
    """The memberships that are large enough to matter, as CSR arrays."""

    indptr: Array
    classes: Array  # uint16
    shares: Array


@parallel
@jit
def listed_terms(
    block: int,
    bounds: Array,
    graph: GraphArrays,
    likely: Likely,
    statistic: int,
    table: Array,
    out: Array,
) -> None:
    """Σ τ_u T τ_v over the outgoing pairs of a block, each times its feature of the statistic.

    For `PAIRS`, these are the pairs of proofread nodes with themselves, which are taken back.
    """
    links, (indptr, classes, shares) = graph.sides[0], likely
    field, total = np.empty(len(table), table.dtype), 0.0
    for node in range(bounds[block], bounds[block + 1]):
        first, stop = indptr[node], indptr[node + 1]
        if statistic == PAIRS:
            for mine in span(first, first if graph.views[node] else stop):
                for at in span(first, stop):
                    total -= shares[mine] * shares[at] * table[classes[mine], classes[at]]
            continue
        field[:] = 0
        for mine in span(first, stop):
            share, row = shares[mine], table[classes[mine]]
            for h in range(len(field)):
                field[h] += share * row[h]
        for entry in span(links.indptr[node], links.indptr[node + 1]):
            other, mean = links.indices[entry], 0.0
            for at in span(indptr[other], indptr[other + 1]):
                mean += field[classes[at]] * shares[at]
            code = links.codes[entry] if len(links.codes) else np.uint8(1)
            total += mean * graph.features[statistic, code]
    out[block] = total
