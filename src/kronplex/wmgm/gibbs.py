"""The Gibbs stage: chains side by side, from the variational optimum, until they have mixed."""

import threading
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kronplex._parallel import checkpoint, side_by_side
from kronplex._types import Array, Progress, silent
from kronplex.graph.convert import as_graph
from kronplex.wmgm import kronecker
from kronplex.wmgm.chain import Chain, joined
from kronplex.wmgm.diagnostics import mixing
from kronplex.wmgm.kernels.chain import Draws, add_visits
from kronplex.wmgm.kernels.structs import Parameters
from kronplex.wmgm.problem import Problem, Variant, copy
from kronplex.wmgm.schedule import FEWEST_SWEEPS, Schedule

_LABELLINGS = 8  # kept whole, of each chain
_ALIKE = 0.05  # marginals of two levels that differ by less, for every node
_TIED = 0.2  # levels exchanged in this share of sweeps cannot be told apart


class Sampled(NamedTuple):
    draws: Draws  # of one chain after another
    labels: Array  # (a few draws, n)
    label_draws: Array  # the draw that goes with each of those, counting through the chains
    memberships: Array
    r_hat: float
    effective_size: float
    chains: int
    sweeps: int
    tied_levels: tuple[tuple[int, ...], ...]


def sample_posterior(
    problem: Problem,
    parameters: Parameters,
    memberships: Array,
    rng: np.random.Generator,
    max_sweeps: int | None,
    progress: Progress,
) -> Sampled:
    plan = Schedule(problem, max_sweeps)
    chains = side_by_side(
        lambda own: Chain(problem, copy(parameters), memberships, own), rng.spawn(plan.n_chains)
    )
    visits, lock = np.zeros_like(memberships), threading.Lock()

    def run_round(spacing: int, chain: Chain) -> tuple[Draws, Array]:
        kept, whole = [], []
        for start, count in plan.batches():
            checkpoint()
            if chain is chains[0]:
                progress("Sampling", plan.share_done(start))
            if start == 0:
                chain.alignment.exchanges.fill(0)
            draws, labels = chain.advance(count, plan.draws_a_sweep)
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
        r_hat, effective_size = mixing(np.array(np.split(columns, plan.n_chains)))
        if not plan.next_round(r_hat, effective_size):
            break
        visits.fill(0)

    visits /= plan.n_chains * plan.length
    exchanges = np.mean([chain.alignment.exchanges for chain in chains], axis=0) / plan.length
    tied = _tied_levels(exchanges, chains[0].alignment.reference)
    _average_over(tied, problem, visits)
    numbers = np.arange(len(draws.lengths)).reshape(plan.n_chains, -1)
    label_draws = numbers[:, :: spacing * plan.draws_a_sweep].ravel()
    labels = np.concatenate([whole for _, whole in rounds])
    mixed = r_hat, effective_size, plan.n_chains, plan.done
    return Sampled(draws, labels, label_draws, visits, *mixed, tied)


def compile_sampler() -> None:
    """Leave the sampler's kernels in the cache, by sampling on a triangle."""
    problem = Problem.of(as_graph(1 - np.eye(3)), Variant(base=1, likelihood="binary"), levels=1)
    one, rng = np.ones((1, 1)), np.random.default_rng(0)
    parameters, memberships = problem.parameters(one[0], one, one, 0), np.ones((3, 1), np.float32)
    sample_posterior(problem, parameters, memberships, rng, FEWEST_SWEEPS, silent)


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
    digits = problem.form.digits.copy()
    for levels in tied:
        digits[:, levels] = np.sort(digits[:, levels], axis=1)
    first = kronecker.classes(digits, problem.base)
    shares = 1 / np.bincount(first)[first]
    means = sparse.csr_array((shares, (np.arange(len(first)), first)))
    for chunk in kronecker.row_chunks(*memberships.shape):
        memberships[chunk] = (memberships[chunk] @ means)[:, first]
