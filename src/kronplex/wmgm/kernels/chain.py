"""Whole Gibbs sweeps, with each draw aligned to a reference before it is recorded.

The posterior does not change when levels or base classes are renamed, and a chain on a small
graph wanders between such copies. Only the record is renamed; the chain itself is left alone.
"""

import math
from typing import NamedTuple

import numpy as np

from kronplex._parallel import jit_inline, jit_lean
from kronplex._types import Array
from kronplex.wmgm.kernels.label_sweep import Labelling, count, fill_tables, redraw_block
from kronplex.wmgm.kernels.likelihood import fill_coefficients
from kronplex.wmgm.kernels.parameter_draws import Unknowns, draw_parameters
from kronplex.wmgm.kernels.structs import Form, Network, Parameters


class Draws(NamedTuple):
    """Parameters, with the draws on each first axis."""

    lengths: Array  # (draws, M)
    generators: Array  # (draws, 2 laws, M, M)
    false_rates: Array  # (draws,)


class Alignment(NamedTuple):
    nodes: Array  # (m,) the nodes that are compared
    reference: Array  # (m, K, M) their level marginals at the optimum, less the mean
    overlap: Array  # (K, M, K, M) of the draw's (level, base class) with the reference's
    scores: Array  # (max(K, M), max(K, M))
    digit_names: Array  # (M,) the reference's name for each of the chain's base classes
    level_names: Array  # (K,)
    earlier_names: Array  # (K,) those of the draw before
    exchanges: Array  # (K, K) how often a level went from one name to another
    renamed: Array  # (Q,) uint16


@jit_inline
def _improve(names: Array, scores: Array) -> None:
    """Exchange two names while that raises the sum of scores[i, names[i]]."""
    changed = True
    while changed:
        changed = False
        for i in range(len(names)):
            for j in range(i):
                kept = scores[i, names[i]] + scores[j, names[j]]
                if scores[i, names[j]] + scores[j, names[i]] > kept + 1e-3:
                    names[i], names[j], changed = names[j], names[i], True


@jit_inline
def _measure_overlap(form: Form, labels: Array, alignment: Alignment) -> None:
    overlap, reference = alignment.overlap, alignment.reference
    _, levels, base = reference.shape
    for i in range(overlap.size):
        overlap.flat[i] = 0.0
    for i in range(len(alignment.nodes)):
        for level in range(levels):
            digit = form.digits[labels[alignment.nodes[i]], level]
            for other in range(levels):
                for name in range(base):
                    overlap[level, digit, other, name] += reference[i, other, name]


@jit_inline
def align(form: Form, labels: Array, alignment: Alignment) -> None:
    """Find the names of base classes, then of levels, that agree best with the reference."""
    _measure_overlap(form, labels, alignment)
    overlap, scores = alignment.overlap, alignment.scores
    digit_names, level_names = alignment.digit_names, alignment.level_names
    levels, base = len(level_names), len(digit_names)
    if form.free_lengths and form.free_probabilities:
        for digit in range(base):
            for name in range(base):
                scores[digit, name] = 0.0
                for level in range(levels):
                    for other in range(levels):
                        scores[digit, name] += overlap[level, digit, other, name]
        _improve(digit_names, scores)
    for level in range(levels):
        alignment.earlier_names[level] = level_names[level]
        for other in range(levels):
            scores[level, other] = 0.0
            for digit in range(base):
                scores[level, other] += overlap[level, digit, other, digit_names[digit]]
    _improve(level_names, scores)

    for level in range(levels):
        alignment.exchanges[alignment.earlier_names[level], level_names[level]] += 1
    for q in range(len(form.digits)):
        alignment.renamed[q] = 0
        for level in range(levels):
            place = base ** (levels - 1 - level_names[level])
            alignment.renamed[q] += digit_names[form.digits[q, level]] * place


@jit_inline
def record(form: Form, parameters: Parameters, names: Array, out: Draws, draw: int) -> None:
    out.false_rates[draw] = parameters.false_rate[0]
    for i in range(len(names)):
        out.lengths[draw, names[i]] = parameters.lengths[i]
        for law in range(2):
            for j in range(len(names)):
                cell = math.exp(parameters.log_cells[law, form.cells[i, j]])
                out.generators[draw, law, names[i], names[j]] = cell


@jit_inline
def rename(labels: Array, names: Array, out: Array) -> None:
    for node in range(len(labels)):
        out[node] = names[labels[node]]


@jit_lean
def sweep(
    network: Network,
    form: Form,
    parameters: Parameters,
    state: Labelling,
    unknowns: Unknowns,
    alignment: Alignment,
    coefficients: Array,
    rng: np.random.Generator,
    draws: Draws,
    labels: Array,
) -> None:
    """Do a sweep for each row of `labels`, and fill that row and its share of `draws`."""
    draws_a_sweep = len(draws.lengths) // len(labels)
    for turn in range(len(labels)):
        fill_coefficients(form, parameters, coefficients)
        fill_tables(form, parameters, coefficients, state)
        for rotation in range(len(state.rotations)):
            redraw_block(network, form, state, rng)
            rename(state.labels, state.rotations[rotation], state.labels)
        count(network, form, state, rng)
        align(form, state.labels, alignment)
        for draw in range(turn * draws_a_sweep, (turn + 1) * draws_a_sweep):
            draw_parameters(form, parameters, state, unknowns, rng)
            record(form, parameters, alignment.digit_names, draws, draw)
        rename(state.labels, alignment.renamed, labels[turn])


@jit_lean
def add_visits(labels: Array, visits: Array) -> None:
    """Count (sweeps, n) labels into an (n, Q) array."""
    for node in range(labels.shape[1]):
        for turn in range(len(labels)):
            visits[node, labels[turn, node]] += 1
