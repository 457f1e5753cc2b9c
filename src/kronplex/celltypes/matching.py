"""`match`: the nodes of two graphs, one to one."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from kronplex._checks import as_progress, as_seed
from kronplex._errors import InputError
from kronplex._jit.parallel import side_by_side, thread_limit
from kronplex._types import Array, Progress
from kronplex.celltypes.alignment import Alignment, Solution
from kronplex.celltypes.candidates import EXACT, Choices
from kronplex.celltypes.decoys import UNRELATED, beyond_chance, correspond
from kronplex.celltypes.profiles import proofread, seen_shares
from kronplex.celltypes.two_graphs import comparable
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.graph.ids import as_ids, positions, spelled_like
from kronplex.graph.labels import Annotations, Labels, numbered_alike

_STAGE = "Matching nodes"
_SEARCHES, _REPLICATES = 4, 8
_EFFORT, _OVERHEAD = 200_000, 8000  # in edges: those that a search visits, and the cost of a start
_MOST_CONTROL_DEPTH = 2
_JITTER = 0.75  # the variance of a replicate's weights, over the pairs' mean dissimilarity
_NO_COUNTERPART = 0.02  # a pair that is less likely to beat chance is left out
_REPEATED = 1 / 3  # the agreement of a pair that is no accident: a mirror image may take half
_MIDLINE = 0.25  # the least share of a node's weight with each side, for it to be its own pair
AMBIGUOUS = (
    "a quite different pairing, such as the mirror image, fits about as well: "
    "a few known pairs would decide"
)


def match(
    first: Any,
    second: Any,
    seed: int | None = 0,
    *,
    pairs: Mapping[Any, Any] | pd.Series | None = None,
    annotations: Annotations | Sequence[Annotations] | None = None,
    between: Any = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Match the nodes of two graphs one to one, from their wiring alone.

    Parameters
    ----------
    first, second
        Anything that `as_graph` takes. They may differ in size, and their ids play no part.
    seed
        The same seed gives the same result, on any number of threads.
    pairs
        The pairs that are known, which are kept: a mapping from ids of `first` to ids of `second`.
    annotations
        Types by node id, or a tuple of them with one for each graph. Nodes of different types are
        never matched. A node without a type may be matched with any.
    between
        The graph of which `first` and `second` are two sides. Its edges between the sides then
        count too, as do those with other nodes that are linked to both sides.
    threads
        Use at most this many.
    progress
        Called with a stage's name and its finished share.

    Returns
    -------
    DataFrame
        A row for each pair, from the surest: the ids `first` and `second`, the `confidence` that
        they are counterparts, and the `similarity` of their wiring, from 0 to 1. A node that seems
        to have no counterpart is in no row.

        In `attrs`, `correspond` says whether the graphs are more alike than chance, and `accuracy`
        is the share of the pairs that is expected to be right. `similarity` is the pairs' mean, and
        `chance_similarity` that with the edges shuffled. It also has `n_unmatched_first`,
        `n_unmatched_second`, and `notes` to show to the user.

    Examples
    --------
    >>> worm = kp.datasets.celegans()
    >>> table = kp.celltypes.match(worm, worm)
    >>> float((table["first"] == table["second"]).mean()) > 0.95
    True
    """
    one, other, notes = comparable(as_graph(first), as_graph(second))
    rng, progress = np.random.default_rng(as_seed(seed)), as_progress(progress)
    kinds = _kinds(one, other, annotations)
    alignment = Alignment(*_side_by_side(one, other, between), kinds, _seeds(one, other, pairs))
    with thread_limit(threads):
        depth = int(max(np.log2(_EFFORT / (alignment.matrix.nnz + _OVERHEAD)), 0))
        searches = [partial(alignment.search, depth, each) for each in rng.spawn(_SEARCHES)]
        found = _all(searches, lambda share: progress(_STAGE, share / 2))
        best, shallow = max(found, key=lambda each: each.score), min(depth, _MOST_CONTROL_DEPTH)
        controls = [
            partial(alignment.decoy(rng).search, shallow, *rng.spawn(1)),
            partial(alignment.rival, best, shallow, *rng.spawn(1)),
        ]
        decoy, rival = _all(controls, lambda share: progress(_STAGE, (2 + share) / 4))
        found.append(rival)
        best = max(found, key=lambda each: each.score)
        starts = _starts(best, found)
        replicates = _all(
            _replicates(alignment, best, starts, rng),
            lambda share: progress(_STAGE, (3 + share) / 4),
        )
        agreement = _agreement(best, found, alignment.blend(replicates))
        against_decoy = partial(
            beyond_chance, best.similarities, decoy.similarities, one.to_scipy()
        )
        genuine = against_decoy()
        if related := correspond(genuine * (agreement > _REPEATED), one, other):
            genuine = against_decoy(margin=0)  # the margin guards against unrelated graphs
    progress(_STAGE, 1.0)
    if not related:
        notes.append(UNRELATED)
    elif not all(map(best.resembles, starts)):
        notes.append(AMBIGUOUS)

    given, exact = alignment.seeds >= 0, best.similarities > 1 - EXACT
    kept = (best.partners >= 0) & ((genuine > _NO_COUNTERPART) | exact | given)
    table = pd.DataFrame(
        {
            "first": one.nodes[kept],
            "second": other.nodes[best.partners[kept]],
            "confidence": np.where(given, 1, agreement * genuine)[kept],
            "similarity": best.similarities[kept],
        }
    ).sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
    table.attrs = {
        "correspond": related,
        "accuracy": float(table["confidence"].sum() / max(len(table), 1)),
        "similarity": best.mean_similarity,
        "chance_similarity": decoy.mean_similarity,
        "n_unmatched_first": one.n_nodes - len(table),
        "n_unmatched_second": other.n_nodes - len(table),
        "notes": notes,
    }
    return table


def _all(jobs: Sequence[Callable[[], Any]], progress: Callable[[float], None]) -> list[Any]:
    """The results of jobs that are done side by side. `progress` gets the share that is done."""
    finished: list[Callable[[], Any]] = []

    def do(job: Callable[[], Any]) -> Any:
        progress(len(finished) / len(jobs))
        result = job()
        finished.append(job)
        return result

    return side_by_side(do, jobs)


def _starts(best: Solution, found: list[Solution]) -> list[Solution]:
    """A solution for each replicate, in proportion to how well it could be the best.

    So where a mirror image fits as well, no pair is sure. How often the searches came upon a
    solution says nothing of its truth, so those that resemble each other share one weight.
    """
    losses = np.array([best.similarities - each.similarities for each in found])
    weights = np.exp(-(losses.sum(axis=1) ** 2) / (2 * (losses**2).sum(axis=1) + EXACT))
    weights /= [sum(map(each.resembles, found)) for each in found]
    quantiles = (np.arange(_REPLICATES) + 0.5) / _REPLICATES
    return [found[at] for at in np.searchsorted(np.cumsum(weights) / weights.sum(), quantiles)]


def _replicates(
    alignment: Alignment, best: Solution, starts: list[Solution], rng: np.random.Generator
) -> list[Callable[[], Choices]]:
    """Short searches, yet to be run, with noise on the weights."""
    variance = _JITTER * (1 - best.mean_similarity) + EXACT**2

    def replicate(start: Solution, stream: np.random.Generator) -> Choices:
        return alignment.jittered(variance, stream).revised(start.choices)

    return [partial(replicate, *each) for each in zip(starts, rng.spawn(_REPLICATES), strict=True)]


def _agreement(best: Solution, found: list[Solution], replicates: Choices) -> Array:
    """The chance of each of the best solution's pairs, over the replicates and the searches."""
    candidates, chances = replicates
    replicated = (chances * (candidates == best.partners[:, None])).sum(axis=1)
    # Noise does not undo a choice between equal circuits, but another search makes it anew.
    tied = np.array([np.abs(best.similarities - each.similarities) < EXACT for each in found])
    same = np.array([best.partners == each.partners for each in found])
    return np.asarray(np.minimum(replicated, (tied & same).sum(axis=0) / tied.sum(axis=0)))


def _side_by_side(
    first: Graph, second: Graph, between: Any
) -> tuple[sparse.csr_array, Array, Array]:
    """The `matrix`, `outside` and `seen` of `Alignment`."""
    if between is None:
        sides = [graph.to_scipy().astype(np.float64) for graph in (first, second)]
        return (
            sparse.block_diag([side / side.data.mean() for side in sides], "csr"),
            ~np.append(proofread(first), proofread(second)),
            np.hstack([seen_shares(first), seen_shares(second)]),
        )
    whole = as_graph(between)
    rows = [_rows(whole, side.nodes, "the graph of between") for side in (first, second)]
    if len(shared := np.intersect1d(rows[0], rows[1])):
        raise InputError(f"node {whole.nodes[shared[0]]} is on both sides")
    matrix = whole.to_scipy().astype(np.float64)
    ours, theirs = ((matrix + matrix.T)[each].sum(axis=0) for each in rows)
    midline = np.flatnonzero(np.minimum(ours, theirs) > _MIDLINE * (ours + theirs))
    order = np.concatenate([*rows, np.setdiff1d(midline, np.concatenate(rows))])
    matrix = matrix[order][:, order] / matrix.data.mean()
    return matrix, ~proofread(whole)[order], seen_shares(whole)[:, order]


def _kinds(first: Graph, second: Graph, annotations: Any) -> tuple[Array, Array]:
    """Each graph's types, numbered alike."""
    if annotations is None:
        return np.full(first.n_nodes, -1), np.full(second.n_nodes, -1)
    of_each = annotations if isinstance(annotations, tuple | list) else [annotations] * 2
    if len(of_each) != 2:
        raise InputError(f"annotations must be one for both graphs or two, not {len(of_each)}")
    ours, theirs = numbered_alike(*map(Labels.of, (first.nodes, second.nodes), of_each))[0]
    return ours, theirs


def _seeds(first: Graph, second: Graph, pairs: Any) -> Array:
    seeds = np.full(first.n_nodes, -1)
    if pairs is None:
        return seeds
    if not isinstance(pairs, Mapping | pd.Series):
        raise InputError(
            "pairs must be a mapping or a Series from ids of the first graph to ids of the "
            f"second, not a {type(pairs).__name__}"
        )
    known = dict(pairs.items())
    if len(known) < len(pairs) or len(set(known.values())) < len(known):
        raise InputError("a node is in more than one of the known pairs")
    if known:
        counterparts = _rows(second, list(known.values()), "the second graph")
        seeds[_rows(first, list(known), "the first graph")] = counterparts
    return seeds


def _rows(graph: Graph, ids: Any, name: str) -> Array:
    try:
        return positions(graph.nodes, spelled_like(graph.nodes, as_ids(ids)))
    except InputError as error:
        raise InputError(f"in {name}, {error}") from error
