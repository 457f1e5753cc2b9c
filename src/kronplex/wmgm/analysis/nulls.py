"""Random graphs that keep more and more of the data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import TypeVar

import numpy as np

from kronplex._checks import as_seed
from kronplex._jit.parallel import checkpoint, side_by_side
from kronplex._types import Array, Progress
from kronplex.graph.core import Graph
from kronplex.wmgm.base.fitted import Fitted
from kronplex.wmgm.base.surrogates import rewirings

MAX_SAMPLES = 1000
NULLS = "degrees", "reciprocity", "model"

_LONGEST_RUN = 10  # surrogates from one start: longer runs save work, but employ fewer threads

Value = TypeVar("Value")


def surrogate(null: str, fitted: Fitted, graph: Graph, seed: int) -> Graph:
    """A random graph of this null, with the nodes and the unobserved pairs of `graph`."""
    return next(_runs(null, fitted, graph, 1, np.random.default_rng(seed))[0])


def measured(
    measure: Callable[[Graph], Value],
    fitted: Fitted,
    graph: Graph,
    nulls: Sequence[str],
    samples: int,
    seed: int | None,
    stage: str,
    progress: Progress,
) -> tuple[Value, dict[str, list[Value]]]:
    """The measure of the graph, and of so many surrogates of each null."""
    seed, finished = as_seed(seed), count(1)
    runs = [_runs(null, fitted, graph, samples, np.random.default_rng(seed)) for null in nulls]

    def work(run: Iterable[Graph]) -> list[Value]:
        values = []
        for each in run:
            checkpoint()
            values.append(measure(each))
            progress(stage, next(finished) / (1 + len(nulls) * samples))
        return values

    observed, *drawn = chain(*side_by_side(work, chain([[graph]], *runs)))
    return observed, {null: drawn[i * samples :][:samples] for i, null in enumerate(nulls)}


def _runs(
    null: str, fitted: Fitted, graph: Graph, samples: int, rng: np.random.Generator
) -> list[Iterator[Graph]]:
    """So many surrogates, in runs that draw them when asked, and may do so side by side."""
    start, partitions = graph, np.zeros((1, graph.n_nodes), np.int32)
    if null == "model":
        if (kept := fitted.kept_graph) is None:
            seeds = rng.integers(2**63, size=(samples, 1)).tolist()
            return [(_seen_like(graph, fitted.sample(seed)) for seed in run) for run in seeds]
        # Dealing out weights that nothing reads would take as long as the rewiring.
        start = replace(kept, weights=None) if graph.weights is None else kept
        partitions = fitted.draws_at(fitted.levels).astype(np.int32)

    def run(labels: Array, length: int, own: np.random.Generator) -> Iterator[Graph]:
        for sample in islice(rewirings(start, labels, own, null != "degrees"), length):
            yield _seen_like(graph, sample) if null == "model" else sample

    shares = np.bincount(rng.integers(len(partitions), size=samples), minlength=len(partitions))
    return [
        run(labels, min(share - done, _LONGEST_RUN), rng.spawn(1)[0])
        for labels, share in zip(partitions, shares, strict=True)
        for done in range(0, share, _LONGEST_RUN)
    ]


def _seen_like(graph: Graph, sample: Graph) -> Graph:
    return sample.hiding(**vars(graph.unobserved)) if graph.unobserved else sample
