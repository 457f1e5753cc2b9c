"""The serial steps around the exact sweep, and whole iterations of a graph of one block."""

import math

from kronplex._parallel import jit, jit_lean
from kronplex._types import Array
from kronplex.wmgm.kernels.class_sweep import (
    ENTROPY_ROW,
    SIZE_ROW,
    ClassState,
    ClassWork,
    update_block,
)
from kronplex.wmgm.kernels.lanes import LANES, load, spread, store
from kronplex.wmgm.kernels.likelihood import (
    count_digits,
    expected_log_joint,
    fill_coefficients,
    fold,
    maximise_parameters,
)
from kronplex.wmgm.kernels.structs import FIRST, N_STATISTICS, PAIRS, Form, Network, Parameters


@jit_lean
def publish_phase(phase: int, state: ClassState, work: ClassWork) -> None:
    """Let the next phases see this one's new memberships."""
    n_slots, rows = len(work.totals), state.memberships
    first, stop = work.bounds[phase * n_slots], work.bounds[(phase + 1) * n_slots]
    for column in range(0, rows.shape[1], LANES):
        change = spread(0.0)
        for node in range(first, stop):
            new = load(work.fresh, (node, column))
            change += new - load(rows, (node, column))
            store(rows, (node, column), new)
        store(work.sizes, (0, 1, column), change)
    for q in range(len(state.sizes)):
        state.sizes[q] += work.sizes[0, 1, q]


@jit_lean
def fill_tables(form: Form, parameters: Parameters, pair_share: float, work: ClassWork) -> None:
    """Stack the tables of the channels, with a row for each class of the neighbour."""
    fill_coefficients(form, parameters, work.coefficients)
    width = len(work.log_prior)
    n_channels = len(work.tables) // width - 1
    for q in range(len(form.digits)):
        work.log_prior[q] = 0.0
        for level in range(form.digits.shape[1]):
            work.log_prior[q] += math.log(parameters.lengths[form.digits[q, level]])
        for h in range(len(form.digits)):
            outward, inward = form.signatures[q, h], form.signatures[h, q]
            for channel in range(n_channels):
                side, i = divmod(channel, len(work.statistics))
                coefficient = work.coefficients[work.statistics[i], inward if side else outward]
                work.tables[channel * width + h, q] = coefficient
            both_ways = work.coefficients[PAIRS, outward] + work.coefficients[PAIRS, inward]
            work.tables[n_channels * width + h, q] = both_ways * pair_share


@jit_lean
def finish_sweep(
    form: Form, parameters: Parameters, pair_share: float, state: ClassState, work: ClassWork
) -> float:
    """Turn the slots' totals into the state's sums, and return the bound."""
    width, totals = len(work.log_prior), work.totals[0]
    n_channels = len(work.tables) // width - 1
    for slot in range(1, len(work.totals)):
        for row in range(len(totals)):
            for column in range(width):
                totals[row, column] += work.totals[slot, row, column]
                work.totals[slot, row, column] = 0.0
    entropy = 0.0
    for q in range(len(state.sizes)):
        state.sizes[q] = totals[SIZE_ROW, q]
        entropy += totals[ENTROPY_ROW, q]
    for q in range(len(state.sizes)):
        for h in range(len(state.sizes)):
            for statistic in range(N_STATISTICS):
                state.sums[statistic, q, h] = 0.0
            pairs = state.sizes[q] * state.sizes[h] - totals[n_channels * width + h, q]
            state.sums[PAIRS, q, h] = max(pairs, 0.0) * pair_share
            for channel in range(n_channels):
                side, i = divmod(channel, len(work.statistics))
                mine, theirs = (h, q) if side else (q, h)
                state.sums[work.statistics[i], q, h] += totals[channel * width + theirs, mine]
    for row in range(len(totals)):
        for column in range(width):
            totals[row, column] = 0.0
    fold(form, state.sums, work.identity, state.statistics)
    count_digits(form, state.sizes, work.identity, state.digit_counts)
    joint = expected_log_joint(parameters, work.coefficients, state.statistics, state.digit_counts)
    return joint + entropy


@jit
def iterate_in_place(
    network: Network,
    form: Form,
    parameters: Parameters,
    state: ClassState,
    work: ClassWork,
    step: float,
    learn: bool,
    trace: Array,
) -> None:
    """Whole iterations on a graph of one block, whose nodes are updated one at a time."""
    for iteration in range(len(trace)):
        if learn:
            maximise_parameters(form, parameters, state.statistics, state.digit_counts)
        fill_tables(form, parameters, network.pair_share, work)
        update_block(FIRST, FIRST, network, state, work, step)
        trace[iteration] = finish_sweep(form, parameters, network.pair_share, state, work)
