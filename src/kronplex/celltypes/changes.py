"""Which pairs of types are wired differently in two networks, or in two groups of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from kronplex._checks import two_sides, whole_number
from kronplex._errors import InputError
from kronplex.celltypes.contrasts import between_groups, between_networks
from kronplex.celltypes.typed import with_types
from kronplex.graph.convert import alike_graphs
from kronplex.graph.labels import Annotations

DISCOVERY = 0.05  # the q-value up to which a summary calls a pair different


def differences(
    first: Any,
    second: Any,
    annotations: Annotations | Sequence[Annotations | Sequence[Annotations]],
    *,
    least_edges: int = 10,
) -> pd.DataFrame:
    """Find the pairs of types whose weight per pair of nodes differs between two networks.

    The change that all pairs share, as from a better detection of synapses, is taken out first.
    For two networks the node is the unit of sampling, and a node with the same id and type in both
    is compared with itself. For two groups, the unit is the network.

    Parameters
    ----------
    first, second
        Each anything that `as_graph` takes; or each a list of at least two, one for each animal.
    annotations
        The nodes' types, as `wiring` takes them. It may also be a pair, for the first and for the
        second, such as your own types and the column `annotation` of what `transfer` gave. For a
        group, either part may be a list with the types of each network.
    least_edges
        Test only the pairs of types with this many edges in all the networks together.

    Returns
    -------
    DataFrame
        A row for each pair of a `source` and a `target` type, the clearest difference first.
        `first` and `second` are the weights per observed pair of nodes. `ratio` is the second over
        the first, divided by the shared change, with a 95% interval from `low` to `high`. It is 0
        or infinite for a pair that one side lacks. `p_value` is that of a ratio of 1, and `q_value`
        is the share of false findings to expect if the list is cut there. `attrs` has the
        `shared_ratio` and the `notes`.

    Examples
    --------
    >>> worm, types = kp.datasets.celegans(), kp.datasets.celegans_types()
    >>> table = kp.celltypes.differences(worm, worm.with_matrix(2 * worm.to_scipy()), types)
    >>> table.attrs["shared_ratio"], int((table["q_value"] < 0.05).sum())
    (2.0, 0)
    """
    least_edges = whole_number("least_edges", least_edges, 1)
    members, counts = two_sides(first, second)
    graphs = alike_graphs(members)
    networks, names, notes = with_types(graphs, _for_each(annotations, counts))
    if counts == [1, 1]:
        found = between_networks(*networks, n_types=len(names), least_edges=least_edges)
    else:
        found = between_groups(networks, counts[0], len(names), least_edges)

    present = np.array([each.sizes(len(names)) > 0 for each in networks])
    lone = names[present[: counts[0]].any(axis=0) != present[counts[0] :].any(axis=0)]
    if len(lone):
        notes.append(f"types that one side lacks, such as {lone[0]}, were left out ({len(lone):,})")
    if 2 * found.agreeing.sum() <= len(found.agreeing):
        notes.append(
            "no change is shared by most pairs of types, so that of the middle pair was taken "
            "out: the ratios hold against each other, but the others may be the ones that changed"
        )
    p_values = 2 * scipy.special.stdtr(found.freedom, -np.abs(found.scores))
    columns = {
        **dict(zip(["source", "target"], names[found.pairs.T], strict=True)),
        **dict(zip(["first", "second"], found.rates, strict=True)),
        **dict(zip(["ratio", "low", "high"], found.ratios, strict=True)),
        "p_value": p_values,
        "q_value": scipy.stats.false_discovery_control(p_values),
    }
    table = pd.DataFrame(columns).iloc[np.lexsort((-np.abs(found.scores), p_values))]
    table = table.reset_index(drop=True).infer_objects()
    table.attrs = {"shared_ratio": found.shared_ratio, "notes": notes}
    return table


def _for_each(annotations: Any, counts: list[int]) -> list[Annotations]:
    """The annotations of each network."""
    sides = annotations if isinstance(annotations, list | tuple) else [annotations] * 2
    lists = [
        list(side) if isinstance(side, list | tuple) else [side] * count
        for side, count in zip(sides, counts, strict=False)
    ]
    if len(sides) != 2 or list(map(len, lists)) != counts:
        raise InputError(
            "annotations must be one Series or mapping for all the networks, or a pair for the "
            "first and the second, of which each may be a list with one for each network"
        )
    return lists[0] + lists[1]


def summary_of(table: pd.DataFrame, most: int = 10) -> dict[str, str]:
    """What `differences` found, as labelled lines."""
    found = table[table["q_value"] <= DISCOVERY]
    lines = [
        f"{row.source} → {row.target}: ×{row.ratio:.2g} [{row.low:.2g}, {row.high:.2g}], "
        f"q = {row.q_value:.2g}"
        for row in found.head(most).itertuples()
    ]
    verb = "differs" if len(found) == 1 else "differ"
    count = f"{len(found):,} of {len(table):,} {verb} beyond the shared change (q ≤ {DISCOVERY})"
    shared = f"a typical pair has {table.attrs['shared_ratio']:.3g} times the weight in the second"
    return {"shared change": shared, "pairs of types": "\n".join([count, *lines])}
