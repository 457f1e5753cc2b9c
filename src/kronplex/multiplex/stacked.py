"""The stacked method: learn how to weigh the evidence, by hiding part of what is known.

An entry's prior log odds are linear in its features. The coefficients maximise the probability of
hidden entries given those kept and the aggregate, under the Gaussian priors of `BELIEFS`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy import optimize

from kronplex._parallel import side_by_side
from kronplex._types import Array, Progress
from kronplex.graph.observation import UNOBSERVED, Observation
from kronplex.multiplex.entries import Entries
from kronplex.multiplex.evidence import BELIEFS, Evidence, Features
from kronplex.multiplex.structure import Structure

TRAINING_ENTRIES = 200_000
"""The most entries, hidden or not, on the edges that the coefficients are fitted to."""

CHUNK_ENTRIES = 65_536
"""Features are gathered for this many entries at a time, and never held for all."""

COUPLING_SPREAD = 0.7


def stacked_prior(
    seen: Observation, entries: Entries, random: np.random.Generator, progress: Progress
) -> Array:
    """(L, E) the prior probability of each entry."""
    progress("Gathering evidence", 0.0)
    structure = Structure(seen, entries)
    examples = _examples(seen, entries, structure, random, progress)
    progress("Gathering evidence", 0.8)
    evidence = Evidence(structure, entries)
    model = LinearModel.like(evidence.features(np.arange(1)))
    progress("Weighing evidence", 0.0)
    parameters = np.zeros(model.n_parameters)
    if examples is not None:
        options = {"maxiter": 60, "ftol": 1e-6}
        parameters = optimize.minimize(
            loss, parameters, (model, examples), "L-BFGS-B", jac=True, options=options
        ).x
    progress("Weighing evidence", 0.5)
    prior = np.empty(entries.known.shape)
    chunk = max(CHUNK_ENTRIES // seen.n_layers, 1)

    def predict(start: int) -> None:
        rows = np.arange(start, min(start + chunk, seen.n_edges))
        prior[:, start : start + chunk] = model.prior(parameters, evidence.features(rows))

    side_by_side(predict, range(0, seen.n_edges, chunk))
    return prior


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Log odds from features. Its parameters are scaled to have standard normal priors.

    They are, in order: F shared coefficients, L × F departures of the layers from those, and
    L × K couplings to the context. `means`, `spreads` and `own` are the features' `Belief`s.
    """

    means: Array
    spreads: Array
    own: Array
    n_layers: int
    n_context: int

    @classmethod
    def like(cls, features: Features) -> "LinearModel":
        means, spreads, own = np.array([BELIEFS[name] for name in features.names]).T
        return cls(means, spreads, own, len(features.values), len(features.context))

    @property
    def n_parameters(self) -> int:
        return len(self.means) + self.n_layers * (len(self.means) + self.n_context)

    # einsum, unlike BLAS, sums in the same order on any number of threads.
    def prior(self, parameters: Array, features: Features) -> Array:
        width = len(self.means)
        shared, own, coupling = np.split(parameters, [width, width * (1 + self.n_layers)])
        weights = self.means + self.spreads * shared + self.own * own.reshape(self.n_layers, width)
        coupling = COUPLING_SPREAD * coupling.reshape(self.n_layers, self.n_context)
        log_odds = np.einsum("lf,lfr->lr", weights.astype(np.float32), features.values)
        log_odds += np.einsum("lk,kr->lr", coupling.astype(np.float32), features.context)
        prior: Array = 1 / (1 + np.exp(-log_odds.clip(-60, 20), dtype=np.float64, order="C"))
        return prior

    def gradient(self, slopes: Array, features: Features) -> Array:
        """The gradient in the parameters, from the (L, R) gradient in the log odds."""
        slopes = slopes.astype(np.float32)
        weights = np.einsum("lr,lfr->lf", slopes, features.values)
        coupling = np.einsum("lr,kr->lk", slopes, features.context)
        parts = self.spreads * weights.sum(axis=0), self.own * weights, COUPLING_SPREAD * coupling
        return np.concatenate(parts, axis=None)


@dataclass(frozen=True, eq=False)
class Examples:
    """Edges with some entries hidden: their features and entries without those, and with them.

    `weight` is 1 over the number of folds that hide an entry, so that each counts once.
    """

    features: Features
    kept: Entries
    full: Entries
    weight: float


def loss(parameters: Array, model: LinearModel, examples: Examples) -> tuple[float, Array]:
    """-log Pr(hidden | kept, aggregate) - log Pr(parameters), and its gradient."""
    prior = model.prior(parameters, examples.features)
    log_kept, kept = examples.kept.log_likelihood(prior)
    log_full, full = examples.full.log_likelihood(prior)
    value = examples.weight * (log_kept - log_full) + np.square(parameters).sum() / 2
    return value, examples.weight * model.gradient(kept - full, examples.features) + parameters


def _examples(
    seen: Observation,
    entries: Entries,
    structure: Structure,
    random: np.random.Generator,
    progress: Progress,
) -> Examples | None:
    """Hide one fold after another, until there are enough examples."""
    # More folds leave more evidence in place, but each costs a pass over the whole network.
    n_folds, most_passes = (10, 10) if seen.known.size <= TRAINING_ENTRIES else (5, 3)
    room = max(TRAINING_ENTRIES // seen.n_layers, 1)
    features, kept, chosen = [], [], []
    times_hidden = np.zeros(entries.known.shape, np.int8)
    for fold, hidden in enumerate(islice(_folds(seen, entries, n_folds, random), most_passes)):
        progress("Gathering evidence", 0.8 * fold / most_passes)
        rows = np.sort(random.permutation(np.flatnonzero(hidden.any(axis=0)))[:room])
        if len(rows):
            rest = replace(entries, known=np.where(hidden, np.int8(UNOBSERVED), entries.known))
            features.append(Evidence(structure, rest).features(rows))
            kept.append(rest.known.take(rows, 1))
            chosen.append(rows)
            times_hidden[:, rows] += hidden[:, rows]
        if (room := room - len(rows)) == 0:
            break
    if not features:
        return None
    names, values, context = zip(*features, strict=True)
    full = entries.take(np.concatenate(chosen))
    return Examples(
        Features(names[0], np.concatenate(values, axis=-1), np.concatenate(context, axis=-1)),
        replace(full, known=np.concatenate(kept, axis=1)),
        full,
        weight=np.count_nonzero(times_hidden) / times_hidden.sum(),
    )


def _folds(
    seen: Observation, entries: Entries, n_folds: int, random: np.random.Generator
) -> Iterator[Array]:
    """(L, E) masks of observed entries, which go missing in the way that the unobserved ones did.

    That is by node if nodes were surveyed, and in all layers at once if edges are known whole.
    Weights learnt from any other pattern would lean on evidence that the real gaps lack.
    """
    observed = entries.observed
    together = observed.all(axis=0).sum() > 0.95 * observed.any(axis=0).sum()
    among = sum(np.count_nonzero(seen.among_ends_of(layer)) for layer in observed)
    by_node = np.count_nonzero(observed) > 0.9 * among
    shape = 1 if together else seen.n_layers, seen.n_nodes if by_node else seen.n_edges
    lots = random.integers(n_folds, size=shape, dtype=np.int8)
    for fold in range(n_folds):
        out = lots == fold
        if by_node:
            out = out[:, seen.ends[:, 0]] | out[:, seen.ends[:, 1]]
        yield observed & out
