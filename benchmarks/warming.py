"""Keeping the compiler's memory out of a `peakmem_`."""

from itertools import product

from .sizes import several


def rehearse(benchmark, method, *params):
    """Run a method at these parameters. Called by `setup_cache`, whose process is its own."""
    for values in several(product(*params)):
        benchmark.setup(*values)
        method(*values)
