"""Checking the options that say which models are fitted."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kronplex._checks import whole_number
from kronplex._errors import InputError
from kronplex.graph.core import Graph
from kronplex.wmgm import kronecker
from kronplex.wmgm.model import Model, check_generator, check_lengths, check_variant
from kronplex.wmgm.problem import MAX_MEMBERSHIPS, Variant


def choices(name: str, value: Any) -> list[Any]:
    """One value or several, as a list."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise InputError(f"{name} lists nothing to choose from")
    return values


def sizes(
    base: Any,
    levels: Any,
    lengths: ArrayLike | None,
    probabilities: ArrayLike | None,
    start: Model | None,
) -> tuple[list[int], list[int] | None]:
    """The values of M and of K to try. None for K asks for it to be grown."""
    implied = {
        "base": base,
        "lengths": None if lengths is None else np.size(lengths),
        "probabilities": None if probabilities is None else len(np.atleast_1d(probabilities)),
        "start": None if start is None else start.base,
    }
    given = {name: choices(name, size) for name, size in implied.items() if size is not None}
    bases = next(iter(given.values()), [2])
    if any(each != bases for each in given.values()):
        listed = ", ".join(f"{name} says {implied[name]}" for name in given)
        raise InputError(f"the options disagree on the base (M): {listed}")
    bases = sorted({whole_number("base (M)", each, 1, kronecker.MAX_BASE) for each in bases})
    if levels is None:
        return bases, None if start is None else [start.levels]
    counts = choices("levels", levels)
    for count in counts:
        kronecker.count_classes(bases[-1], count)
    return bases, sorted(set(map(int, counts)))


def check_size(graph: Graph, n_classes: int) -> None:
    if graph.n_edges == 0:
        raise InputError("the graph has no edges, so there is nothing to fit")
    if graph.n_nodes * n_classes > MAX_MEMBERSHIPS:
        raise InputError(
            f"the memberships of {graph.n_nodes:,} nodes in {n_classes:,} classes would take "
            f"{graph.n_nodes * n_classes / 2**28:.1f} GiB of memory; the limit is "
            f"{MAX_MEMBERSHIPS // 2**28} GiB: use fewer levels"
        )


def _flags(name: str, value: Any) -> list[bool]:
    values = choices(name, value)
    if any(each not in (False, True) for each in values):
        raise InputError(f"{name} must be True, False or both, not {value!r}")
    return sorted(set(map(bool, values)))


def variants(
    directed: bool,
    bases: list[int],
    likelihood: str,
    degree_corrected: Any,
    spurious: Any,
    lengths: ArrayLike | None,
    probabilities: ArrayLike | None,
) -> list[Variant]:
    """Every combination that exists, the plainest first. If none does, say why."""
    fixed = (
        None if lengths is None else check_lengths(lengths),
        None
        if probabilities is None
        else check_generator("probabilities", probabilities, bases[0], directed),
    )
    if fixed[1] is not None and not fixed[1].any():
        raise InputError("probabilities that are all 0 cannot give a graph with edges")
    corrections, noises = _flags("degree_corrected", degree_corrected), _flags("spurious", spurious)
    found: list[Variant] = []
    for corrected, noisy, base in product(corrections, noises, bases):
        try:
            check_variant(likelihood, corrected, noisy)
            if corrected and probabilities is not None:
                raise InputError("degree correction cannot be combined with fixed probabilities")
        except ValueError:
            if not found:
                raise
        else:
            found.append(Variant(base, likelihood, corrected, noisy, *fixed))
    return found
