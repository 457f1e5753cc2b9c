"""The posterior over multiplexes that a reconstruction arrives at."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kronplex._checks import whole_number
from kronplex._printing import Summarised
from kronplex._types import Array
from kronplex.graph.multiplex import Multiplex
from kronplex.graph.observation import ABSENT, PRESENT, UNOBSERVED
from kronplex.graph.observation import Observation as Observation
from kronplex.multiplex.entries import Entries
from kronplex.multiplex.scoring import Score, score

Seed = int | np.random.Generator | None


class Moments(NamedTuple):
    """The posterior mean and variance of a property, each in the property's shape."""

    mean: Array
    variance: Array


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction(Summarised):
    """The probability of every edge in every layer.

    Attributes:
        observation: What was seen.
        probabilities: (E, L) the paper's Q, in the order of the observation's edges and layers.
            Observed entries are exactly 0 or 1.
        method: The method that gave them.
        iterations: How many iterations "em" ran; None for the other methods.
        settings: The options of the method, with the seed that was used.
    """

    observation: Observation
    probabilities: Array
    method: str
    iterations: int | None
    settings: Mapping[str, Any]
    _entries: Entries
    _prior: Array

    @cached_property
    def expected_accuracy(self) -> float:
        """The share of unobserved entries on the right side of 0.5, if the probabilities hold.

        It needs no ground truth. "em" is overconfident, and so overstates it.
        """
        chances = self.probabilities[self.observation.known == UNOBSERVED]
        return float(np.maximum(chances, 1 - chances).mean()) if len(chances) else 1.0

    @property
    def expected_edges(self) -> Array:
        """(L,) the expected number of edges in each layer."""
        sizes: Array = self.probabilities.sum(axis=0)
        return sizes

    @property
    def notes(self) -> tuple[str, ...]:
        """Reasons to doubt the result. Those on the input are in `observation.notes`."""
        if self.method != "em":
            return ()
        notes = ["em is overconfident, so its expected accuracy is too high"]
        if self.iterations == self.settings["max_iterations"]:
            notes.append(f"em stopped at its limit of {self.iterations:,} iterations")
        return tuple(notes)

    def score(self, truth: Multiplex) -> Score:
        """Compare the unobserved entries with the true multiplex."""
        return score(self.probabilities, self.observation, truth)

    def sample(self, seed: Seed = None) -> Multiplex:
        """Draw a multiplex that has the observed aggregate and entries."""
        return self._multiplex(self._entries.draw(self._prior, np.random.default_rng(seed)))

    def moments(
        self, measure: Callable[[Multiplex], Any], *, draws: int = 100, seed: Seed = None
    ) -> Moments:
        """The mean and variance of `measure(multiplex)`, a number or an array, over draws."""
        random, draws = np.random.default_rng(seed), whole_number("draws", draws, 2)
        values = np.array([measure(self.sample(random)) for _ in range(draws)], np.float64)
        return Moments(values.mean(axis=0), values.var(axis=0, ddof=1))

    def degree_distribution(
        self, *, direction: str = "all", draws: int = 100, seed: Seed = None
    ) -> Moments:
        """The share of the nodes that have degree k in each layer, as (L, largest degree + 1).

        In a directed network, `direction` counts the edges "out" of a node, "in", or "all".
        """
        seen = self.observation
        fullest = self._multiplex(np.ones(seen.known.shape, bool))
        width = fullest.degrees(direction).max() + 1

        def shares(drawn: Multiplex) -> Array:
            counts = [np.bincount(layer, minlength=width) for layer in drawn.degrees(direction)]
            return np.array(counts) / seen.n_nodes

        return self.moments(shares, draws=draws, seed=seed)

    def to_pandas(self) -> pd.DataFrame:
        """The probabilities, indexed by source and target, with a column a layer."""
        seen = self.observation
        index = pd.MultiIndex.from_arrays(list(seen.edges.T), names=["source", "target"])
        return pd.DataFrame(self.probabilities, index, list(seen.layers), copy=True)

    def summary(self) -> dict[str, str]:
        """What was found, as labelled lines."""
        seen = self.observation
        lines = {"method": self.method, "entries observed": f"{seen.share:.1%}"}
        for name, size, known in zip(seen.layers, self.expected_edges, seen.known.T, strict=True):
            present, absent = np.count_nonzero(known == PRESENT), np.count_nonzero(known == ABSENT)
            known_counts = f"{present:,} known in, {absent:,} out"
            lines[f"layer {name}"] = f"about {size:,.0f} edges; {known_counts}"
        return lines | {"expected accuracy": f"{self.expected_accuracy:.3f}"}

    def _multiplex(self, present: Array) -> Multiplex:
        seen = self.observation
        return Multiplex(
            nodes=seen.nodes,
            ends=seen.ends,
            present=present,
            layers=seen.layers,
            directed=seen.directed,
            weights=seen.weights,
        )
