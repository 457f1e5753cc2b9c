"""`predict`: cell types from a few labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from kronplex._checks import as_progress, as_seed
from kronplex._jit.parallel import side_by_side, thread_limit
from kronplex._types import Array, Progress
from kronplex.celltypes.clustering import by_size, by_strengths, classes_of, renumbered
from kronplex.celltypes.evidence import Evidence, Witnesses, foretold
from kronplex.celltypes.finding import node_index
from kronplex.celltypes.joining import may_be_places
from kronplex.celltypes.novelty import novelty
from kronplex.celltypes.profiles import Partners
from kronplex.celltypes.weighing import learnt_weights
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.graph.labels import Annotations, Labels

_FOLDS = 4
_ENOUGH = 20  # held-out labels, to vouch for the confidence by themselves
_ROUNDS, _FOLD_ROUNDS = 4, 1  # of guessing, with all the labels and without a fold
_SURE, _BEYOND_COMMON = 0.8, 3.0  # the confidence, and the rise in odds, that doubt a label
ROUGH = (
    f"fewer than {_ENOUGH} labels have another of their type to be checked against, so the "
    "confidence is rough and may be too high: label more nodes"
)


def predict(
    data: Any,
    annotations: Annotations,
    seed: int | None = 0,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Each node's likeliest cell type, from the wiring and the types of a few nodes.

    Parameters
    ----------
    data
        Anything that `as_graph` takes.
    annotations
        The known types: a mapping from node ids, or a Series indexed by them. One node of a type is
        enough. None, NaN and placeholders such as "unknown" are no type.
    seed
        The same seed gives the same result, on any number of threads.
    threads
        Use at most this many.
    progress
        Called with a stage's name and its finished share.

    Returns
    -------
    DataFrame
        A row for each node, indexed by its id. `annotation` is the likeliest known type, and
        `confidence` the chance that it is right. `given` is the node's own label, which has no say
        in its row, and `mislabelled` is true where the wiring clearly says otherwise. `novel` is
        the chance that no other node of its type has a label. Unlabelled nodes for which that is
        over ½ have the number of a `proposed` type.

        In `attrs`, `accuracy` is the share of the unlabelled nodes that is expected to be right,
        `cross_validated` the share that was right of the labels that could be held out (or None),
        and `baseline` the accuracy of always naming the commonest label. It also has `n_labelled`,
        `n_placeholders`, `n_unmatched`, and `notes` to show to the user.

    Examples
    --------
    >>> table = kp.celltypes.predict(kp.datasets.celegans(), kp.datasets.celegans_types()[::2])
    >>> table.attrs["accuracy"] > 2 * table.attrs["baseline"]
    True
    """
    return predicted(as_graph(data), annotations, (), seed, threads, progress)


def predicted(
    graph: Graph,
    annotations: Annotations,
    groupings: Sequence[Array],
    seed: int | None,
    threads: int | None,
    progress: Progress | None,
) -> pd.DataFrame:
    """The table of `predict`. The labels in each grouping's (trees, n) classes are evidence."""
    labels = Labels.of(graph.nodes, annotations).of_several_kinds()
    rng = np.random.default_rng(as_seed(seed))
    codes, labelled, progress = labels.codes, labels.codes >= 0, as_progress(progress)
    counts, folds = np.bincount(codes[labelled]), _folds(codes, rng)
    shares, testable = counts / counts.sum(), labelled & (counts[codes] > 1)
    with thread_limit(threads):
        partners = Partners.of(graph)
        classes = classes_of(partners, None, rng, progress)
        has_types = classes.max() > 0
        if may_be_places(partners, classes):  # a start from places would mislead
            starts = classes, by_strengths(partners, rng)
            classes = max(starts, key=lambda start: foretold(partners, start, codes, folds))
        witnesses = Witnesses.of(partners, classes, groupings)
        evidence = _cross_fitted(witnesses, codes, folds, progress)
        taught = rng.permutation(np.flatnonzero(testable))
        weights, trust = learnt_weights(evidence, codes, taught, has_types)
        guesses, chances = evidence.likeliest(weights, _says(partners, labelled))
        # A fit that comes without its graph still has its classes to go by.
        isolated = (partners.degrees == 0) & (graph.n_edges > 0)
        blind = isolated | (trust < 0.5)
        guesses[blind] = shares.argmax()
        chances = np.where(blind, shares.max(), trust * chances + (1 - trust) * shares[guesses])
        novel = novelty(witnesses, codes, folds, guesses, testable, rng)
        confidence = chances * (1 - novel)
        if trust >= 0.5 and len(taught) < _ENOUGH:
            members = np.where(labelled, codes, np.where(novel < 0.5, guesses, -1))
            confidence = np.minimum(
                confidence, _stability(witnesses, members, counts, guesses, rng)
            )
    progress("Predicting types", 1.0)

    telling = logit(confidence) > logit(shares[guesses]) + np.log(_BEYOND_COMMON)
    table = pd.DataFrame(
        {
            "annotation": labels.kinds[guesses],
            "confidence": confidence,
            "given": np.append(labels.kinds, np.array([None]))[codes],
            "mislabelled": testable & (guesses != codes) & (confidence > _SURE) & telling,
            "novel": novel,
            "proposed": proposed_types(witnesses.classes, ~labelled & (novel > 0.5)),
        },
        node_index(graph.nodes),
    )
    notes, right = labels.notes(), guesses == codes
    if len(taught) < _ENOUGH:
        notes.append(ROUGH)
    if trust < 0.5:
        notes.append("the wiring does not seem to predict these labels, so all get the commonest")
    table.attrs = {
        "accuracy": float(right.mean() if labelled.all() else confidence[~labelled].mean()),
        "cross_validated": float(right[testable].mean()) if testable.any() else None,
        "baseline": float(shares.max()),
        "n_labelled": int(counts.sum()),
        "n_placeholders": labels.n_placeholders,
        "n_unmatched": labels.n_unmatched,
        "notes": notes,
    }
    return table


def _says(partners: Partners, labelled: Array) -> Array:
    """Evidence is weighed on the labelled nodes. It says less of a node that was less seen."""
    seen = np.sqrt(partners.degrees / max(partners.degrees[labelled].mean(), 1)).clip(max=1)
    return np.where(partners.proofread, 1, seen).astype(np.float32)[:, None]


def _folds(codes: Array, rng: np.random.Generator) -> Array:
    """Each labelled node's fold, and −1 for the others."""
    labelled, folds = np.flatnonzero(codes >= 0), np.full(len(codes), -1)
    # Each type is dealt evenly, or its shortage among the other labels would tell what is hidden.
    dealt = labelled[np.lexsort((rng.random(len(labelled)), codes[labelled]))]
    folds[dealt] = np.arange(len(dealt)) % _FOLDS
    return folds


def _cross_fitted(witnesses: Witnesses, codes: Array, folds: Array, progress: Progress) -> Evidence:
    """The evidence on each node, as found without the labels of its fold."""
    numbers = np.unique(folds)
    finished: list[int] = []

    def without(fold: int) -> Evidence:
        progress("Predicting types", len(finished) / len(numbers))
        known, asked = np.where(folds == fold, -1, codes), np.flatnonzero(folds == fold)
        found = witnesses.evidence(known, asked, _ROUNDS if fold < 0 else _FOLD_ROUNDS)
        finished.append(fold)
        return found

    joined = Evidence(*map(np.concatenate, zip(*side_by_side(without, numbers), strict=True)))
    return joined.of(np.argsort(np.argsort(folds, kind="stable")))


def _stability(
    witnesses: Witnesses, types: Array, counts: Array, guesses: Array, rng: np.random.Generator
) -> Array:
    """How likely each guess stays, beside the best, if other members of the types are labelled."""
    everyone = np.arange(len(types))

    def replicate(order: Array) -> Array:
        places = pd.Series(types[order], order).groupby(types[order]).cumcount().sort_index()
        known = np.where(places < counts[types], types, -1)
        found = witnesses.evidence(known, everyone, _FOLD_ROUNDS)
        chances = found.chances(found.prior)
        own = (chances * (found.candidates == guesses[:, None])).sum(axis=1)
        return np.ma.masked_where(known >= 0, own / chances.max(axis=1))

    orders = [rng.permutation(everyone) for _ in range(_FOLDS)]
    return np.asarray(np.ma.stack(side_by_side(replicate, orders)).mean(axis=0).filled(1))


def proposed_types(classes: Array, novel: Array) -> Any:
    """The classes of the novel nodes, numbered from the largest."""
    numbers = np.zeros(len(classes), np.int64)
    numbers[novel] = by_size(renumbered(classes[novel]))
    return pd.arrays.IntegerArray(numbers, ~novel)
