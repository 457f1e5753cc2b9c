"""Drawing from many discrete distributions at once."""

from kronplex._jit.compiler import jit_lean
from kronplex._types import Array


@jit_lean
def invert_rows(shares: Array, uniforms: Array, out: Array) -> None:
    """For each row, the first column at which its running sum reaches a share of its total."""
    for row in range(len(shares)):
        own, left = shares[row], 0.0
        for column in range(len(own)):
            left += own[column]
        left *= uniforms[row]
        column = out[row] = 0
        while left >= 0 and column < len(own):
            if own[column] > 0:  # which rounding could otherwise pass
                left, out[row] = left - own[column], column
            column += 1
