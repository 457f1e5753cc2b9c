"""What exchanging the places of two classes adds to the bound."""

import numpy as np

from kronplex._jit.compiler import jit
from kronplex._types import Array
from kronplex.wmgm.generator.em.kernels.structs import ModelArrays, Parameters
from kronplex.wmgm.generator.em.kernels.sums import fill_coefficients, fill_log_prior


@jit
def swap_gains(
    model: ModelArrays, parameters: Parameters, sums: Array, sizes: Array, order: Array, out: Array
) -> None:
    """The gain of each swap of places i < j, in that order, while the parameters stay as they are.

    Class order[q] is in the place of q, and `sums` are (statistics, Q·Q).
    """
    n_classes, n_statistics = len(order), len(sums)
    coefficients, log_prior = np.zeros((n_statistics, len(model.factors))), np.zeros(n_classes)
    fill_coefficients(model, parameters, coefficients)
    fill_log_prior(model, parameters, log_prior)
    # A row for each place: its pairs with every place, outgoing and then incoming, by statistic.
    tables = np.zeros((n_classes, 2 * n_statistics * n_classes))
    counts = np.zeros((n_classes, 2 * n_statistics * n_classes))
    for statistic in range(n_statistics):
        for q in range(n_classes):
            for h in range(n_classes):
                outgoing, incoming = (
                    2 * statistic * n_classes + h,
                    (2 * statistic + 1) * n_classes + q,
                )
                value = coefficients[statistic, model.signatures[q, h]]
                count = sums[statistic, order[q] * n_classes + order[h]]
                tables[q, outgoing], counts[q, outgoing] = value, count
                tables[h, incoming], counts[h, incoming] = value, count

    swap = 0
    for i in range(n_classes):
        for j in range(i + 1, n_classes):
            gain = (log_prior[i] - log_prior[j]) * (sizes[order[j]] - sizes[order[i]])
            for at in range(tables.shape[1]):
                gain += (tables[i, at] - tables[j, at]) * (counts[j, at] - counts[i, at])
            # That moved one end of a pair at a time. Among the two classes, both ends move.
            for at in range(0, tables.shape[1], 2 * n_classes):
                a, b = at + i, at + j
                contrast = tables[i, a] + tables[j, b] - tables[i, b] - tables[j, a]
                gain += contrast * (counts[i, a] + counts[j, b] - counts[i, b] - counts[j, a])
            out[swap], swap = gain, swap + 1
