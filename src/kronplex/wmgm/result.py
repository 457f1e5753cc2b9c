"""What a fit returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from kronplex._errors import InputError
from kronplex._printing import Summarised
from kronplex._types import Array, FilePath
from kronplex.graph.core import Graph
from kronplex.graph.ids import positions
from kronplex.wmgm import kronecker
from kronplex.wmgm.model import Model
from kronplex.wmgm.posterior import Interval, Posterior
from kronplex.wmgm.prediction import pair_probabilities


@dataclass(frozen=True, eq=False, repr=False)
class Variational:
    """The best optimum of the bound that the search found: the paper's estimate.

    Attributes:
        model: The generator there.
        memberships: (n, Q) float32, the paper's τ.
        trace: The bound after each iteration of the run that ended there.
        elbo: The paper's Eq. 3 there. The trace's last value, unless the iteration was the
            many-level one, whose trace is an approximation.
        converged: Whether that run met the tolerance before its last iteration.
        runs: The number of runs in the search.
    """

    model: Model
    memberships: Array
    trace: Array
    elbo: float
    converged: bool
    runs: int

    def __repr__(self) -> str:
        return f"Variational({self.model}, elbo={self.elbo:.2f}, converged={self.converged})"


@dataclass(frozen=True)
class Candidate:
    """A model that was tried, with its number of free parameters and its held-out scores."""

    base: int
    levels: int
    degree_corrected: bool
    spurious: bool
    parameters: int
    auc: float
    log_loss: float


@dataclass(frozen=True)
class HeldOut:
    """Scores on a hidden tenth of the graph, of the fit's model and of the degrees alone.

    Attributes:
        n_edges: The hidden edges that were scored.
        auc, degrees_auc: The chance that a hidden edge is ranked above a non-edge.
        log_loss, degrees_log_loss: Nats a pair.
        candidates: The models that were tried, if there was a choice.
    """

    n_edges: int
    auc: float
    log_loss: float
    degrees_auc: float
    degrees_log_loss: float
    candidates: tuple[Candidate, ...]

    @property
    def beats_degrees(self) -> bool:
        """Whether the AUC is higher by 0.01 and by more than noise, and the log loss lower."""
        noise = 2 * (self.auc * (1 - self.auc) / self.n_edges) ** 0.5
        # Where degrees are even, a hidden edge shows as a shortfall: they then predict in reverse.
        clear = self.auc - max(self.degrees_auc, 1 - self.degrees_auc) > max(0.01, noise)
        return clear and self.log_loss < self.degrees_log_loss


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Summarised):
    """A generator fitted to a graph, and the classes of the graph's nodes.

    Attributes:
        nodes: (n,) the user's ids, in the order of every array by node.
        n_edges: The number of edges that were fitted.
        model: The posterior mean. The variational optimum with that method, or where the
            posterior is not `identified`.
        memberships: (n, Q) float32: the chance of each class for each node.
        variational: The optimum of the bound.
        posterior: The Gibbs sampler's draws; None with the variational method.
        held_out: How well the model predicts; None if the graph is too small to tell.
        settings: The options of the fit, with the seed that was used and the version of kronplex.
        provenance: The graph's: its file, that file's hash, and the steps of its preparation.
        notes: What was inferred, merged and dropped on the way in.
        matches_edges: Whether samples are scaled to expect `n_edges`.
    """

    nodes: Array
    n_edges: int
    model: Model
    memberships: Array
    variational: Variational
    posterior: Posterior | None = None
    held_out: HeldOut | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    matches_edges: bool = False

    @property
    def elbo(self) -> float:
        """The lower bound on the log-likelihood at the variational optimum."""
        return self.variational.elbo

    @cached_property
    def labels(self) -> Array:
        """(n,) each node's likeliest class."""
        labels: Array = self.memberships.argmax(axis=1)
        return labels

    @cached_property
    def entropy(self) -> Array:
        """(n,) the entropy of each node's memberships, in nats."""
        chunks = kronecker.row_chunks(*self.memberships.shape)
        terms = (scipy.special.entr(self.memberships[chunk]) for chunk in chunks)
        sums = [each.sum(axis=1, dtype=np.float64) for each in terms]
        return np.concatenate(sums).clip(min=0)

    @property
    def empty_classes(self) -> Array:
        """The classes that are expected to hold less than half a node."""
        return np.flatnonzero(self.memberships.sum(axis=0, dtype=np.float64) < 0.5)

    @property
    def candidates(self) -> pd.DataFrame:
        """The models that were tried, with their held-out scores. Empty if there was no choice."""
        tried = () if self.held_out is None else self.held_out.candidates
        return pd.DataFrame(map(vars, tried), columns=list(Candidate.__annotations__))

    def interval(self, level: float = 0.95) -> Interval:
        """The central credible interval of each parameter."""
        if self.posterior is None:
            raise InputError("intervals need the method 'gibbs'; this fit is variational")
        return self.posterior.interval(level)

    def node_table(self) -> pd.DataFrame:
        """A row for each node: its id, its class, the chance of that class, and its entropy."""
        confidence = self.memberships[np.arange(len(self.nodes)), self.labels]
        columns = {"class": self.labels, "confidence": confidence, "entropy": self.entropy}
        return pd.DataFrame({"node": self.nodes} | columns)

    def edge_probability(self, sources: ArrayLike, targets: ArrayLike) -> Array:
        """The chance of an edge between nodes with these ids, given their memberships.

        It does not look at whether the graph has that edge. A node and itself give 0.
        """
        ends = positions(self.nodes, sources), positions(self.nodes, targets)
        shape = np.broadcast_shapes(*(end.shape for end in ends))
        u, v = (np.broadcast_to(end, shape).ravel() for end in ends)
        return pair_probabilities(self.model, self.memberships, u, v).reshape(shape)

    def sample(self, seed: int | None = None) -> Graph:
        """A new graph on the same nodes, whose classes and generator are a draw from the fit."""
        from kronplex.wmgm.sampling import draw_graph, draw_labels

        rng = np.random.default_rng(seed)
        if self.posterior is None:
            model, labels = self.model, draw_labels(self.memberships, rng)
        else:  # drawing each node by itself would part linked nodes, and lose edges
            number = int(rng.integers(len(self.posterior.labels)))
            model, labels = self.posterior.joint_draw(self.model, number)
        n_edges = self.n_edges if self.matches_edges else None
        return draw_graph(model, labels, self.nodes, rng, n_edges)

    def save(self, path: FilePath) -> None:
        """Write the fit to one file, atomically. `kronplex.load` reads it."""
        from kronplex.wmgm.saving import save

        save(self, path)

    def summary(self) -> dict[str, str]:
        """What was fitted and found, as labelled lines."""
        from kronplex.wmgm.summary import describe

        return describe(self)
