"""Searching for the class order that suits the Kronecker structure best.

Renaming classes leaves the entropy alone, so its effect on the bound follows from the Q×Q sums.
"""

import numpy as np

from kronplex._parallel import jit
from kronplex._types import Array
from kronplex.wmgm.em.kernels.m_step import learn_from_sums
from kronplex.wmgm.em.kernels.structs import N_STATISTICS, ModelArrays, Parameters
from kronplex.wmgm.em.kernels.sums import count_digits, expected_log_joint, fill_coefficients, fold


@jit
def score_orders(
    model: ModelArrays, parameters: Parameters, sums: Array, sizes: Array, orders: Array, out: Array
) -> None:
    """The expected log joint after an M-step, with class orders[i, q] in the place of q.

    Leaves the parameters of the last order.
    """
    statistics = np.zeros((N_STATISTICS, len(model.factors)))
    coefficients = np.zeros((N_STATISTICS, len(model.factors)))
    digit_counts = np.zeros(len(model.cells))
    for i in range(len(orders)):
        fold(model, sums, orders[i], statistics)
        count_digits(model, sizes, orders[i], digit_counts)
        learn_from_sums(model, parameters, statistics, digit_counts)
        fill_coefficients(model, parameters, coefficients)
        out[i] = expected_log_joint(parameters, coefficients, statistics, digit_counts)
