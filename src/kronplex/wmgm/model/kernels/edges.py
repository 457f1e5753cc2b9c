"""Sums over the classes of an edge's two ends."""

from kronplex._parallel import jit_lean
from kronplex._types import Array


@jit_lean
def pair_products(
    fields: Array, indptr: Array, order: Array, targets: Array, memberships: Array, out: Array
) -> None:
    """For the pairs order[indptr[i]:indptr[i + 1]], field i · the target's memberships."""
    for row in range(len(fields)):
        for at in range(indptr[row], indptr[row + 1]):
            total = 0.0
            for h in range(fields.shape[1]):
                total += fields[row, h] * memberships[targets[order[at]], h]
            out[order[at]] = total
