"""`transfer`: the types of one graph, carried to another that shares no node with it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kronplex._checks import as_progress, as_seed
from kronplex._errors import InputError
from kronplex._jit.parallel import thread_limit, together
from kronplex._types import Array, Progress
from kronplex.celltypes.candidates import Choices
from kronplex.celltypes.clustering import classes_of
from kronplex.celltypes.decoys import UNRELATED, beyond_chance, correspond, rewired
from kronplex.celltypes.finding import node_index
from kronplex.celltypes.prediction import proposed_types
from kronplex.celltypes.profiles import Partners, proofread
from kronplex.celltypes.reference import STAGE, Classes
from kronplex.celltypes.two_graphs import comparable
from kronplex.graph.adjacency import degrees
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.graph.labels import Annotations, Labels, numbered_alike

_MOST_ROUNDS, _DECOY_ROUNDS = 25, 5
_EFFORT, _OVERHEAD = 100_000, 10_000  # in edges: those of all further searches, and a start's cost
_REPEATED = 1 / 3, 2 / 3  # two searches agree by accident up to the first, and never by the second
_GOOD_FIT = 0.9  # the share of the edges' ends whose node has a counterpart
_CLEAR_GAIN = 1.2  # in confidence, which single nodes inflate by fitting the noise
_TOO_BROAD = 0.6  # means that are so similar to a decoy's nodes fit any graph
_SURE = 0.9  # the confidence that doubts a label


def transfer(
    reference: Any,
    annotations: Annotations,
    data: Any,
    seed: int | None = 0,
    *,
    known: Annotations | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Give the nodes of a graph the cell types of another, from the wiring alone.

    Parameters
    ----------
    reference
        A typed graph of the same species, or the other hemisphere: anything that `as_graph` takes.
    annotations
        Its types: a mapping from its node ids, or a Series indexed by them.
    data
        The graph to type. It may differ in size, in the share of synapses detected and in the
        regions that it covers. Its ids play no part.
    seed
        The same seed gives the same result, on any number of threads.
    known
        Any types that are known in `data`, by its node ids. They may include new ones.
    threads
        Use at most this many.
    progress
        Called with a stage's name and its finished share.

    Returns
    -------
    DataFrame
        The columns of `predict`, for the nodes of `data`. A node is `novel` as far as it has no
        counterpart in the reference, or one without a type.

        In `attrs`, `correspond` says whether the graphs are more alike than chance. `accuracy` is
        the share of the unlabelled nodes that is expected to be right, `cross_validated` the share
        that was right of the `known` types which the reference has too (or None), and `baseline`
        the share of the commonest type there. It also has `n_labelled`, the typed nodes of the
        reference, and `notes` to show to the user.

    Examples
    --------
    >>> worm, types = kp.datasets.celegans(), kp.datasets.celegans_types()
    >>> kp.celltypes.transfer(worm, types, worm).loc["ALML", "annotation"]
    'Mechanosensory'
    """
    typed, graph, notes = comparable(as_graph(reference), as_graph(data))
    rng, progress = np.random.default_rng(as_seed(seed)), as_progress(progress)
    labels = Labels.of(typed.nodes, annotations)
    given, kinds = np.full(graph.n_nodes, -1), labels.kinds
    notes += labels.notes()
    if known is not None:
        own = Labels.of(graph.nodes, known)
        (_, given), kinds = numbered_alike(labels, own)
        notes += own.notes()
    if len(kinds) < 2:
        raise InputError(
            f"every labelled node is {kinds[0]!r}: a transfer takes at least two kinds of label"
        )

    with thread_limit(threads):
        (choices, genuine), groups = together(
            partial(_carried, typed, labels.codes, graph, given, len(kinds), rng, progress),
            partial(classes_of, Partners.of(graph), None, rng.spawn(1)[0], as_progress(None)),
        )
    progress(STAGE, 1.0)

    chances, counts = choices.chances * genuine[:, None], np.bincount(labels.codes + 1)[1:]
    guesses = np.where(choices.candidates[:, 0] >= 0, choices.candidates[:, 0], counts.argmax())
    confidence, novel = chances[:, 0].clip(max=1), (1 - chances.sum(axis=1)).clip(0)
    testable, new = (given >= 0) & (given < len(counts)), given < 0
    table = pd.DataFrame(
        {
            "annotation": kinds[guesses],
            "confidence": confidence,
            "given": np.append(kinds, np.array([None]))[given],
            "mislabelled": testable & (guesses != given) & (confidence > _SURE),
            "novel": novel,
            "proposed": proposed_types(groups, new & (novel > 0.5)),
        },
        node_index(graph.nodes),
    )
    related = correspond(genuine, typed, graph)
    table.attrs = {
        "correspond": related,
        "accuracy": float(confidence[new].mean() if new.any() else (guesses == given).mean()),
        "cross_validated": float((guesses == given)[testable].mean()) if testable.any() else None,
        "baseline": float(counts.max() / counts.sum()),
        "n_labelled": int(counts.sum()),
        "notes": notes if related else [*notes, UNRELATED],
    }
    return table


def _carried(
    reference: Graph,
    codes: Array,
    graph: Graph,
    given: Array,
    n_types: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Choices, Array]:
    """Each node's chances among the types, from the likeliest, and that it has a counterpart.

    The mean of a broad type, such as "interneuron", is like none of its members. So if the means
    fit poorly, the reference's single nodes are tried too.

    Any graph with clusters beats its decoy, which has none. But where the likeness is an accident,
    a search from another start finds another one.
    """
    matrix = graph.to_scipy().astype(np.float64)
    decoy = graph.with_matrix(rewired(matrix, 1 * ~proofread(graph), rng))
    n_searches, quiet = 2 + _EFFORT // (matrix.nnz + _OVERHEAD), as_progress(None)

    def attempt(single: Array) -> tuple[tuple[Choices, Array], float]:
        classes = Classes.of(reference, codes, given, n_types, single)
        first, *others, last = rng.spawn(n_searches + 1)
        *found, (_, by_chance) = together(
            partial(classes.settled, graph, _MOST_ROUNDS, first, progress),
            *(partial(classes.settled, graph, _MOST_ROUNDS, each, quiet) for each in others),
            partial(classes.settled, decoy, _DECOY_ROUNDS, last, quiet),
        )
        found.sort(key=lambda each: -each[1].sum())
        (choices, similarities), (again, _) = found[:2]
        genuine = beyond_chance(similarities, by_chance, matrix)
        kappa = _kappa(
            choices.candidates[:, 0], again.candidates[:, 0], genuine * choices.chances[:, 0]
        )
        return (choices, genuine * np.interp(kappa, _REPEATED, [0, 1])), by_chance.mean()

    by_means, by_chance = attempt(codes < 0)
    if np.average(by_means[1], weights=degrees(graph).sum(axis=0)) > _GOOD_FIT:
        return by_means
    by_nodes, _ = attempt(np.ones(len(codes), bool))
    before, after = (choices.chances[:, 0] @ genuine for choices, genuine in (by_means, by_nodes))
    return by_nodes if after > _CLEAR_GAIN * before or by_chance > _TOO_BROAD else by_means


def _kappa(first: Array, second: Array, weights: Array) -> float:
    """Cohen's agreement beyond chance of two lists of types, in which −1 is one too."""
    weights, size = (weights + 1e-9) / (weights + 1e-9).sum(), max(first.max(), second.max()) + 2
    expected = np.bincount(first + 1, weights, size) @ np.bincount(second + 1, weights, size)
    return float(1 - weights @ (first != second) / (1 - expected + 1e-9))
