"""An aggregate network, and what is known of its layers."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kronplex._checks import one_of
from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.graph.ids import as_ids, id_index, positions
from kronplex.graph.layered import Layered, as_pairs, edge_keys, layer_names, refuse_edges

PRESENT, ABSENT, UNOBSERVED = 1, 0, -1
AGGREGATES = ("or", "sum")


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Observation(Layered):
    """The edges of an aggregate, and which of them are known to be in or out of each layer.

    Parameters
    ----------
    edges
        (E, 2) the node ids of the aggregate's edges, each edge once.
    known
        (E, L) 1 where an edge is in a layer, 0 where it is not, and -1 or NaN where that was not
        observed.
    directed
        Whether an edge has a direction.
    layers
        The layers' names; by default the columns of a DataFrame `known`, or 0, 1, …
    counts
        (E,) the number of layers that hold each edge, for a SUM aggregate.
    weights
        (E,) positive weights of the aggregate, as further evidence.
    nodes
        All node ids, to fix their order or to include nodes without edges.
    representative
        Vouch that an absence was as likely to be recorded as a presence. Without this,
        `reconstruct` refuses what looks like a list of presences alone.
    """

    known: Array
    counts: Array | None
    representative: bool

    def __init__(
        self,
        edges: Any,
        known: ArrayLike,
        directed: bool = False,
        *,
        layers: Iterable[Hashable] | None = None,
        counts: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        nodes: ArrayLike | None = None,
        representative: bool = False,
    ) -> None:
        pairs = as_pairs(edges)
        if pd.isna(pairs).any():
            raise InputError(f"row {pd.isna(pairs).any(axis=1).argmax()} of edges lacks a node id")
        ids = id_index(pairs.ravel()).unique().to_numpy() if nodes is None else as_ids(nodes)
        if id_index(ids).has_duplicates:
            raise InputError("the ids in nodes must not repeat")
        if np.ndim(known) != 2:
            raise InputError("known must have a row for each edge and a column for each layer")
        if layers is None:
            layers = getattr(known, "columns", range(np.shape(known)[1]))
        ends = positions(ids, pairs).astype(np.int32)
        frame = Layered(nodes=ids, ends=ends, layers=layer_names(layers), directed=bool(directed))
        refuse_edges(frame, ends[:, 0] == ends[:, 1], "is a self-loop, which no layer can hold")
        hint = "" if directed else ", in one direction or the other; is the network directed?"
        refuse_edges(
            frame, pd.Index(edge_keys(ends, directed)).duplicated(), f"is listed twice{hint}"
        )
        self._fill(frame, known, counts, weights, representative)

    @classmethod
    def on(
        cls,
        frame: Layered,
        known: ArrayLike,
        *,
        counts: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        representative: bool = False,
    ) -> "Observation":
        """Make an observation on the nodes, edges and layers of another network.

        Parameters
        ----------
        frame
            A `Multiplex` or an `Observation`.
        known, counts, weights, representative
            As for `Observation`, in the order of the frame's edges.

        Returns
        -------
        Observation
            The observation.
        """
        seen = cls.__new__(cls)
        seen._fill(frame, known, counts, weights, representative)
        return seen

    @classmethod
    def from_entries(
        cls,
        graph: Graph,
        edges: Any,
        layer: Iterable[Hashable],
        present: ArrayLike = True,
        *,
        layers: Iterable[Hashable] | None = None,
        surveyed: Mapping[Any, ArrayLike] | None = None,
        complete: Any = False,
        aggregate: str = "or",
        representative: bool = False,
    ) -> "Observation":
        """An aggregate graph with a table of known entries, a row for each.

        Presences alone need `surveyed` or `complete`, which tell where the absences are.

        Parameters
        ----------
        graph
            The aggregate. Its weights are used as evidence.
        edges
            (K, 2) the node ids of each entry's edge.
        layer
            (K,) each entry's layer.
        present
            (K,) whether the edge is in that layer; by default all are.
        layers
            All the layers' names; by default those named, in order of appearance.
        surveyed
            For a layer, the ids of the nodes among which all its edges are listed.
        complete
            True if each edge in the table is listed with all its layers, or the pairs of ids of the
            edges for which that holds.
        aggregate
            "sum" if the graph's weights count the layers that hold each edge.
        representative
            As for `Observation`.

        Returns
        -------
        Observation
            The observation, in the order of the graph's edges.
        """
        one_of("aggregate", aggregate, AGGREGATES)
        surveyed = surveyed or {}
        codes, named = id_index(as_ids(layer)).factorize(use_na_sentinel=False)
        names = layer_names(dict.fromkeys([*named, *surveyed]) if layers is None else layers)
        sources, targets, weights = graph.edges()
        ends = np.column_stack([sources, targets])
        frame = Layered(
            nodes=graph.nodes, ends=ends, layers=names, directed=graph.directed, notes=graph.notes
        )
        rows, values = frame.edge_rows(edges), np.asarray(present)
        if len(codes) != len(rows) or values.shape not in ((), rows.shape):
            raise InputError("edges, layer and present must have one row for each known entry")
        if not np.isin(values, (PRESENT, ABSENT)).all():
            raise InputError("present must hold only 1 and 0, or True and False")
        columns = np.array([frame.layer_index(name) for name in named], np.intp)[codes]
        listed = np.zeros((2, len(ends), len(names)), bool)  # a plane each for ABSENT and PRESENT
        listed[values.astype(np.intp), rows, columns] = True
        twice = (listed[PRESENT] & listed[ABSENT]).any(axis=1)
        refuse_edges(frame, twice, "is both present in and absent from a layer")

        searched = _searched(frame, listed[PRESENT], surveyed, complete)
        if not representative:
            _refuse_stray_presences(names, listed, searched)
        observed = searched | listed[PRESENT] | listed[ABSENT]
        return cls.on(
            frame,
            np.where(observed, listed[PRESENT], np.int8(UNOBSERVED)),
            counts=weights if aggregate == "sum" else None,
            weights=weights if aggregate == "or" and graph.weights is not None else None,
            representative=representative or complete is True or set(surveyed) == set(names),
        )

    @property
    def share(self) -> float:
        """The share of the entries that is observed, the paper's c."""
        return np.count_nonzero(self.known != UNOBSERVED) / max(self.known.size, 1)

    def _fill(
        self, frame: Layered, known: Any, counts: Any, weights: Any, representative: bool
    ) -> None:
        known = _checked_entries(frame, known)
        least, most = (known == PRESENT).sum(axis=1), (known != ABSENT).sum(axis=1)
        refuse_edges(frame, most == 0, "is in the aggregate, but observed absent from every layer")
        if counts is not None:
            counts = _positive_column(frame, "count", counts)
            refuse_edges(frame, counts % 1 != 0, "has a count of layers that is not whole")
            refuse_edges(frame, counts < least, "is observed in more layers than its count")
            refuse_edges(
                frame, counts > most, "has a count above the number of layers that can hold it"
            )
            counts = counts.astype(np.int32)
        weights = None if weights is None else _positive_column(frame, "weight", weights)
        shared = {name: getattr(frame, name) for name in Layered.__dataclass_fields__}
        own = {"known": known, "counts": counts, "weights": weights}
        vars(self).update(shared | own, representative=bool(representative))

    def __repr__(self) -> str:
        return f"Observation({self._size()}, {self.share:.1%} of entries observed)"


def _searched(
    frame: Layered, present: Array, surveyed: Mapping[Any, ArrayLike], complete: Any
) -> Array:
    """(E, L) the entries that would have been listed had they been present."""
    searched = np.zeros_like(present)
    for name, ids in surveyed.items():
        # A surveyed node may well have no edge, and so be missing from the aggregate.
        nodes = as_ids(ids).ravel()
        inside = id_index(frame.nodes).isin(id_index(nodes))
        if len(nodes) and not inside.any():
            raise InputError(f"no node surveyed in layer {name!r} is in the aggregate")
        searched[:, frame.layer_index(name)] |= inside[frame.ends].all(axis=1)
    if not isinstance(complete, bool | np.bool_):
        searched[frame.edge_rows(complete)] = True
    elif complete:
        searched[present.any(axis=1)] = True
    return searched


def _refuse_stray_presences(names: tuple[Hashable, ...], listed: Array, searched: Array) -> None:
    """Presences from where no absences were sought would inflate a layer's size."""
    absences, presences = (listed & ~searched).sum(axis=1)
    tolerated = 2 + (listed[PRESENT] & searched).sum(axis=0) / 10
    stray = searched.any(axis=0) & (presences > tolerated) & (absences <= 2)
    if stray.any():
        layer = stray.argmax()
        raise InputError(
            f"{presences[layer]:,} presences in layer {names[layer]!r} are neither among its "
            "surveyed nodes nor on complete edges, and come with no absences: survey both their "
            "ends, list the absences too, or leave them out"
        )


def _checked_entries(frame: Layered, known: Any) -> Array:
    entries: Array = np.asarray(known)
    if entries.shape != (frame.n_edges, frame.n_layers):
        raise InputError(
            f"known must have a row for each of {frame.n_edges:,} edges and a column for each of "
            f"{frame.n_layers} layers, not the shape {entries.shape}"
        )
    if entries.dtype.kind in "fO":
        entries = np.where(pd.isna(entries), UNOBSERVED, entries)
    valid = (entries == PRESENT) | (entries == ABSENT) | (entries == UNOBSERVED)
    refuse_edges(frame, ~valid.all(axis=1), "has an entry other than 1, 0 or -1 (not observed)")
    return entries.astype(np.int8, order="C")


def _positive_column(frame: Layered, name: str, values: Any) -> Array:
    column = np.array(values, np.float64)
    if column.shape != (frame.n_edges,):
        raise InputError(f"{name}s must have one number for each of the {frame.n_edges:,} edges")
    refuse_edges(frame, ~(np.isfinite(column) & (column > 0)), f"needs a positive, finite {name}")
    return column
