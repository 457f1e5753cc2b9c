"""What `fit_cascade` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from kronplex._checks import as_seed, whole_number
from kronplex._errors import InputError
from kronplex._scores import adjusted_rand
from kronplex._types import Array
from kronplex.graph.adjacency import linked_rows
from kronplex.graph.core import Graph
from kronplex.wmgm.base.edge_total import EdgeTotal
from kronplex.wmgm.base.fitted import Fitted
from kronplex.wmgm.base.holdout import HeldOut
from kronplex.wmgm.base.surrogates import copied, nodes_like, rewired
from kronplex.wmgm.cascade import consensus, schema
from kronplex.wmgm.cascade.classes.placing import placed
from kronplex.wmgm.cascade.prediction import Predictor
from kronplex.wmgm.cascade.tree import Trees


@dataclass(frozen=True, eq=False, repr=False)
class Cascade(Fitted):
    """A tree of classes fitted to a graph, with the draws that its predictions average over.

    Attributes
    ----------
    graph
        The fitted graph. The rates are counted from its edges whenever they are needed.
    leaves
        (n,) each node's place in the reported tree; the same as `labels`.
    posterior
        (levels, n) the chance that a node belongs in its class at each depth, given the classes.
    draws
        (trees, draws, n) the leaves that predictions average over: those of independent trees, or
        draws of the reported classes if no trees predict clearly better.
    shapes
        (trees, draws, levels) the α with which each draw shrinks a cell towards its parent.
    witnesses
        How many of those trees, counted from the last, the confidence is checked against.
    dispersion
        (levels,) the variance of each level's multipliers.
    held_out
        How well the cascade predicts; None if the graph is too small or too full to tell.
    gains
        Held-out bits an edge beyond the degrees, at each depth that was tried, from 0 on.
    settings
        The options of the fit, with the seed that was used and the version of kronplex.
    notes
        What was inferred, merged and dropped on the way in.
    capped
        Whether the search for classes ended at its limit, so that some may hold several.
    """

    graph: Graph
    nodes: Array
    n_edges: int
    leaves: Array
    posterior: Array
    draws: Array
    shapes: Array
    witnesses: int
    dispersion: Array
    held_out: HeldOut | None
    gains: Array
    graph_digest: str | None
    settings: Mapping[str, Any] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    extent: EdgeTotal | None = None
    capped: bool = False

    kind = "cascade"
    _format = schema.FORMAT

    @property
    def directed(self) -> bool:
        return self.graph.directed

    @property
    def weighted(self) -> bool:
        return self.graph.weights is not None

    @property
    def levels(self) -> int:
        """The depth of the tree: 0 if the graph has no structure beyond its degrees."""
        return len(self.dispersion)

    @property
    def labels(self) -> Array:
        """(n,) each node's class. Its binary digits are the way down from the root."""
        return self.leaves

    def labels_at(self, depth: int) -> Array:
        """Give each node's class when the tree is cut at some depth.

        Parameters
        ----------
        depth
            From 0, which gives one class, to `levels`.

        Returns
        -------
        ndarray
            (n,) the classes, in the order of `nodes`. Class c has the children 2c and 2c + 1.
        """
        return self.leaves >> self._below(depth)

    @cached_property
    def confidence(self) -> Array:
        """(n,) `confidence_at` the full depth."""
        return self.confidence_at(self.levels)

    def confidence_at(self, depth: int) -> Array:
        """Say how sure each node's class is when the tree is cut at some depth.

        It is the chance that the node belongs there, given the classes. Where independent trees
        find more structure, it is at most the share of the node's classmates in those that are in
        its class here. A node without edges has 0, unless there is only one class.

        Parameters
        ----------
        depth
            From 0 to `levels`.

        Returns
        -------
        ndarray
            (n,) the chances, in the order of `nodes`.
        """
        labels = self.labels_at(depth)
        if depth == 0:
            return np.ones(len(labels))
        found: Array = self.posterior[depth - 1].astype(np.float64)
        if self.witnesses:
            rows, others = self._linked, self._last_draws[-self.witnesses :]
            found[rows] = np.minimum(found[rows], consensus.confidence(labels[rows], others))
        return found

    @cached_property
    def agreement(self) -> Array:
        """(levels,) the mean adjusted Rand index between the trees of `draws` at each depth."""
        cuts = (self._last_draws >> below for below in reversed(range(self.levels)))
        return np.array([np.mean(list(map(adjusted_rand, cut, cut[1:]))) for cut in cuts])

    def node_table(self) -> pd.DataFrame:
        """Put the classes in a table.

        Returns
        -------
        DataFrame
            A row for each `node`, with its `class`, its `confidence`, and its class at each lesser
            depth.
        """
        columns = {"node": self.nodes, "class": self.labels, "confidence": self.confidence}
        coarser = {f"class_{depth}": self.labels_at(depth) for depth in range(1, self.levels)}
        return pd.DataFrame(columns | coarser)

    def level_table(self) -> pd.DataFrame:
        """Describe each depth of the tree.

        Returns
        -------
        DataFrame
            A row for each `depth`, with its number of `classes`, its `dispersion`, the `agreement`
            of the trees that predict, and its held-out `gain` over the degrees in bits an edge.
        """
        depths = list(range(1, self.levels + 1))
        columns = {
            "depth": depths,
            "classes": [np.count_nonzero(np.bincount(self.labels_at(depth))) for depth in depths],
            "dispersion": self.dispersion,
            "agreement": self.agreement,
            "gain": self.gains.take(depths, mode="clip") if len(self.gains) else np.nan,
        }
        return pd.DataFrame(columns)

    def spectrum(self, orders: ArrayLike | None = None) -> pd.DataFrame:
        """The multifractal spectrum of Gamma multipliers with the fitted dispersion.

        Parameters
        ----------
        orders
            The orders q of the moments, from 0 to 5 by default. Those at or below −1/dispersion
            do not exist.

        Returns
        -------
        DataFrame
            The columns `order`, `mass_exponent`, `holder_exponent` and `dimension`, on the scale of
            the generator's spectrum. Without dispersion, every Hölder exponent is 1.
        """
        q = np.arange(51) / 10 if orders is None else np.array(orders, np.float64, ndmin=1)
        shapes = 1 / self.dispersion[self.dispersion > 1e-6, None]
        if q.ndim != 1 or not np.isfinite(q).all() or (q <= -shapes).any():
            least = -shapes.min(initial=np.inf)
            raise InputError(f"orders must be a list of finite numbers above {least:.3g}")
        log_scale = np.log(4) * max(self.levels, 1)
        moments = scipy.special.gammaln(shapes + q) - scipy.special.gammaln(shapes)
        tau = q - 1 - (moments - q * np.log(shapes)).sum(axis=0) / log_scale
        holder = 1 - (scipy.special.digamma(shapes + q) - np.log(shapes)).sum(axis=0) / log_scale
        curves = {"mass_exponent": tau, "holder_exponent": holder, "dimension": q * holder - tau}
        return pd.DataFrame({"order": q} | curves)

    def as_seen(self, graph: Graph) -> Graph:
        return graph if self.weighted else replace(graph, weights=None)

    def pair_chances(self, sources: Array, targets: Array) -> Array:
        return self._predictor.mean(self._trees, sources, targets)

    def draws_at(self, depth: int) -> Array:
        return self.draws.reshape(-1, len(self.nodes)) >> self._below(depth)

    @property
    def kept_graph(self) -> Graph:
        return self.graph

    def recounted(self, graph: Graph) -> Self:
        return replace(self, graph=graph)

    def _classes_of_new(self, graph: Graph, rows: Array) -> tuple[Array, Array]:
        # The classes' rates are counted afresh in this graph, so it must show what they are like.
        among_old = graph.subgraph(graph.nodes[rows >= 0]).n_edges
        if self.levels and 2 * among_old < self.n_edges:
            raise InputError(
                f"the graph has {among_old:,} edges among the fitted nodes, which had "
                f"{self.n_edges:,}: a cascade places new nodes in the whole grown graph, with its "
                "old edges"
            )
        if not self.leaves.any():
            return self.leaves[rows[rows < 0]], np.ones((rows < 0).sum())
        return placed(self.as_seen(graph), self.leaves[rows], rows < 0)

    def sample(self, seed: int | None = None, *, n: int | None = None) -> Graph:
        """A random graph that one draw of the cascade cannot tell from the data.

        Parameters
        ----------
        seed
            The same seed gives the same graph.
        n
            Draw so many new nodes like the fitted ones, at the same density.

        Returns
        -------
        Graph
            It has the data's nodes, degrees, reciprocity and unobserved pairs, and its edges and
            weights between each two classes.
        """
        rng = np.random.default_rng(as_seed(seed))
        graph, labels = self.graph, self._trees.labels[rng.integers(len(self._trees))]
        if n is not None:
            rows = nodes_like(len(labels), n, rng)
            graph, labels = copied(graph, rows), labels[rows]
        return rewired(graph, labels, rng)

    def summary(self) -> dict[str, str]:
        """What was fitted and found, as labelled lines.

        Returns
        -------
        dict
            The text of each line under its label.
        """
        kind = f"{'' if self.directed else 'un'}directed, {'' if self.weighted else 'un'}weighted"
        lines = {"graph": f"{len(self.nodes):,} nodes, {self.n_edges:,} edges, {kind}"}
        if self.extent is not None:
            lines["whole graph"] = str(self.extent)
        if self.levels:
            table = self.level_table().dropna(axis=1)  # no gains where no edge could be hidden
            count = table["classes"].iloc[-1]
            classes = f"{count:,} classes that differ" if count > 1 else "one class"
            averaged = f"{len(self.draws)} draws of those"
            if self.draws.shape[1] > 1:  # a draw of the classes stands alone
                averaged = f"{len(self.draws)} independent trees"
            lines["cascade"] = f"{classes}; predictions average {averaged}"
            if self.capped:
                lines["caution"] = "the search stopped at its limit, so a class may hold several"
            lines["levels"] = table.to_string(index=False, float_format="{:.2f}".format)
            lines["confidence"] = f"{np.median(self.confidence):.2f} for the median node"
        elif self.settings.get("levels") == 0:
            lines["cascade"] = "one class, as asked"
        else:
            lines["cascade"] = "one class: no nodes clearly differ, beyond their degrees"
        if (scores := self.held_out) is not None:
            lines["held out"] = (
                f"AUC {scores.auc:.3f} and {scores.bits:.2f} bits an edge\n"
                f"degrees alone: {scores.degrees_auc:.3f} and {scores.degrees_bits:.2f}"
            )
        return lines | {"seed": str(self.settings.get("seed"))}

    def _below(self, depth: int) -> int:
        return self.levels - whole_number("depth", depth, 0, self.levels)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor.of_edges(self.graph)

    @cached_property
    def _trees(self) -> Trees:
        return Trees(np.concatenate(self.draws, dtype=np.int32), np.concatenate(self.shapes))

    @cached_property
    def _linked(self) -> Array:
        return linked_rows(self.graph)

    @cached_property
    def _last_draws(self) -> Array:
        """(trees, linked nodes) the last draw of each tree."""
        return self.draws[:, -1, self._linked].astype(np.int32)
