"""The Gibbs stage: chains side by side, from the variational optimum, until they have mixed."""

import threading
from functools import partial

import numpy as np
from scipy import sparse

from kronplex._jit.parallel import checkpoint, side_by_side
from kronplex._types import Array
from kronplex.graph.convert import as_graph
from kronplex.wmgm.generator.em.costs import CHAINS, FEWEST_SWEEPS
from kronplex.wmgm.generator.em.problem import Problem
from kronplex.wmgm.generator.gibbs.chain import Chain, joined
from kronplex.wmgm.generator.gibbs.convergence import Schedule, mixing
from kronplex.wmgm.generator.gibbs.kernels.sweeps import Draws, add_visits
from kronplex.wmgm.generator.gibbs.posterior import Posterior
from kronplex.wmgm.generator.model import kronecker
from kronplex.wmgm.generator.model.generator import Model
from kronplex.wmgm.generator.model.prediction import expected_links
from kronplex.wmgm.generator.model.variant import Specification
from kronplex.wmgm.generator.options import Settings

_LABELLINGS = 8  # kept whole, of each chain, for `sample` to choose from
_ALIKE = 0.05  # two levels are one if no node's marginals differ by more
_MEAN_MAY_DIFFER = 0.05  # from the draws in its expected edges, and still stand for them
_TIED = 0.2  # levels exchanged in this share of sweeps cannot be told apart


def sample_posterior(
    problem: Problem, model: Model, memberships: Array, settings: Settings, rng: np.random.Generator
) -> tuple[Model, Array, Posterior]:
    """The posterior mean, the memberships and the draws, from an optimum of the bound."""
    plan = Schedule(problem.costs, settings.max_sweeps)
    chains = side_by_side(
        lambda own: Chain(problem, problem.parameters_of(model), memberships, own),
        rng.spawn(CHAINS),
    )
    visits, lock = np.zeros(memberships.shape, np.float32), threading.Lock()

    def run_round(spacing: int, chain: Chain) -> tuple[Draws, Array]:
        kept, whole = [], []
        for start, count in plan.batches():
            checkpoint()
            if chain is chains[0]:
                settings.progress("Sampling", plan.share_done(start))
            if start == 0:
                chain.alignment.exchanges.fill(0)
            draws, labels = chain.advance(count)
            if start >= 0:
                kept.append(draws)
                whole.append(labels[-start % spacing :: spacing].copy())
                with lock:  # whole counts add up alike in any order
                    add_visits(labels, visits)
        return joined(kept), np.concatenate(whole)

    while True:
        spacing = -(-plan.length // _LABELLINGS)
        rounds = side_by_side(partial(run_round, spacing), chains)
        draws = joined(kept for kept, _ in rounds)
        columns = np.hstack([each.reshape(len(each), -1) for each in draws])
        r_hat, effective_size = mixing(np.array(np.split(columns, CHAINS)))
        if not plan.next_round(r_hat, effective_size):
            break
        visits.fill(0)

    visits /= CHAINS * plan.length
    exchanges = np.mean([chain.alignment.exchanges for chain in chains], axis=0) / plan.length
    tied = _tied_levels(exchanges, chains[0].alignment.reference)
    _average_over(tied, problem, visits)
    labels = np.concatenate([whole for _, whole in rounds])
    numbers = np.arange(len(draws.lengths)).reshape(CHAINS, -1)[:, ::spacing].ravel()

    values = draws.lengths, *draws.generators.swapaxes(0, 1), draws.false_rates
    mean = problem.unpack(problem.pack(*(each.mean(axis=0) for each in values)))
    # Where the chains wander between unlike generators, their mean is like none of them.
    drawn = (problem.unpack(problem.pack(*(each[at] for each in values))) for at in numbers)
    ratio = expected_links(mean, visits) / np.mean(list(map(expected_links, drawn, labels)))
    identified = abs(ratio - 1) < _MEAN_MAY_DIFFER or not problem.model_arrays.free_probabilities
    order = np.arange(problem.base)
    if identified:
        order = problem.put_in_order(mean.probabilities, visits)
        model, memberships = mean.reordered(order), visits
    lengths, probabilities, ratios, rates = values
    new_names = kronecker.classes(np.argsort(order)[problem.model_arrays.digits], problem.base)
    posterior = Posterior(
        lengths[:, order],
        probabilities[:, order][:, :, order] / problem.scale_of(model),
        None if model.weight_ratios is None else ratios[:, order][:, :, order],
        rates if model.variant.spurious else None,
        new_names.astype(np.uint16)[labels],
        numbers,
        bool(identified),
        r_hat,
        effective_size,
        CHAINS,
        plan.done,
        tied,
    )
    return model, memberships, posterior


def compile_sampler() -> None:
    """Leave the sampler's kernels in the cache, by sampling on a triangle."""
    model = Model(np.ones(1), np.ones((1, 1)), 1, likelihood="binary")
    problem = Problem.of(as_graph(1 - np.eye(3)), Specification(1, 1, model.variant))
    settings, rng = Settings(max_sweeps=FEWEST_SWEEPS), np.random.default_rng(0)
    sample_posterior(problem, model, np.ones((3, 1), np.float32), settings, rng)


def _tied_levels(exchanges: Array, reference: Array) -> tuple[tuple[int, ...], ...]:
    """The groups of levels that the chains keep exchanging, or that are alike at the optimum."""
    alike = np.abs(reference[:, :, None] - reference[:, None]).max(axis=(0, 3)) < _ALIKE
    np.fill_diagonal(exchanges, 0)
    restless = exchanges.sum(axis=1) > _TIED
    links = np.outer(restless, restless) & (exchanges > _TIED / len(exchanges))
    group = np.linalg.matrix_power(links | links.T | alike, len(links)).argmax(axis=1)
    groups = (tuple(np.flatnonzero(group == each).tolist()) for each in np.unique(group))
    return tuple(levels for levels in groups if len(levels) > 1)


def _average_over(tied: tuple[tuple[int, ...], ...], problem: Problem, memberships: Array) -> None:
    """Even out the classes that differ only in the order of tied levels.

    Aligning such levels follows noise, which would pass for knowledge.
    """
    if not tied:
        return
    digits = problem.model_arrays.digits.copy()
    for levels in tied:
        digits[:, levels] = np.sort(digits[:, levels], axis=1)
    first = kronecker.classes(digits, problem.base)
    shares = 1 / np.bincount(first)[first]
    means = sparse.csr_array((shares, (np.arange(len(first)), first)))
    for chunk in kronecker.row_chunks(*memberships.shape):
        memberships[chunk] = (memberships[chunk] @ means)[:, first]
