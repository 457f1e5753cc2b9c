"""The wiring between types, and the partners that define each."""

from typing import Any

import numpy as np
import pandas as pd

from kronplex._checks import whole_number
from kronplex.celltypes.typed import room
from kronplex.graph.convert import as_graph
from kronplex.graph.core import Graph
from kronplex.graph.labels import Annotations, Labels


def wiring(data: Any, annotations: Annotations) -> pd.DataFrame:
    """Add up the edges between each pair of types.

    Parameters
    ----------
    data
        Anything that `as_graph` takes.
    annotations
        The nodes' types, as `predict` takes them: your own, the column `annotation` of its table,
        or the `annotations` of what `find` gave.

    Returns
    -------
    DataFrame
        A row for each linked pair of a `source` and a `target` type, the heaviest first. It has
        their `edges` and `weight`, the `weight_per_source` and `weight_per_target` node, and the
        weight's `output_share` of all that the source sends and `input_share` of all that the
        target receives. Those totals include partners without a type. An undirected edge counts in
        each direction. `attrs` has the `notes`.

        If some pairs of nodes are unobserved, `observed` is the share of each row's that was seen.
        `edges` and `weight` are those seen, and the other figures are scaled up to all the pairs.

    Examples
    --------
    >>> table = kp.celltypes.wiring(kp.datasets.celegans(), kp.datasets.celegans_types())
    >>> bool(table["output_share"].between(0, 1).all())
    True
    """
    graph = as_graph(data)
    labels = Labels.of(graph.nodes, annotations)
    table, notes = _links(graph, labels)[0], labels.notes()
    table = table.sort_values("weight", ascending=False, kind="stable")
    if graph.unobserved is None:
        table = table.drop(columns="observed")
    else:
        notes.append("the shares and the weights per node are scaled up for the unobserved pairs")
    table = table.assign(**{end: labels.kinds[table[end]] for end in ("source", "target")})
    table.attrs = {"notes": notes}
    return table.reset_index(drop=True).infer_objects()


def defining_partners(data: Any, annotations: Annotations, count: int = 3) -> pd.DataFrame:
    """The few types of partner that most set each type apart from the rest of the graph.

    Parameters
    ----------
    data, annotations
        As for `wiring`.
    count
        The most partners to list for a type.

    Returns
    -------
    DataFrame
        For each `type`, rows with a `partner` type and a `direction`, which is "input" or "output",
        or "both" in an undirected graph. `share` is that partner's part of the type's weight in the
        direction, and `enrichment` is the share over the partner's part of all weight. They are in
        falling order of share × log enrichment, and only enriched partners are listed.

    Examples
    --------
    >>> table = kp.celltypes.defining_partners(kp.datasets.celegans(), kp.datasets.celegans_types())
    >>> int(table["type"].value_counts().max())
    3
    """
    graph, count = as_graph(data), whole_number("count", count, 1)
    labels = Labels.of(graph.nodes, annotations)
    links, total = _links(graph, labels)
    part = links["weight"] / links["observed"] / total
    enrichment = links["output_share"] * links["input_share"] / part
    sides = [("output" if graph.directed else "both", "source", "target", "output_share")]
    if graph.directed:
        sides.append(("input", "target", "source", "input_share"))
    table = pd.concat(
        pd.DataFrame({"type": links[own], "partner": links[other], "direction": direction}).assign(
            share=links[share], enrichment=enrichment
        )
        for direction, own, other, share in sides
    )
    table = table[table["enrichment"] > 1]
    order = np.lexsort((-table["share"] * np.log(table["enrichment"]), table["type"]))
    table = table.iloc[order].groupby("type").head(count)
    table = table.assign(**{end: labels.kinds[table[end]] for end in ("type", "partner")})
    return table.reset_index(drop=True).infer_objects()


def _links(graph: Graph, labels: Labels) -> tuple[pd.DataFrame, float]:
    """The table of `wiring`, with codes for types, and the graph's whole weight, scaled up."""
    edges, codes = graph.to_scipy().tocoo(), labels.codes
    ends = pd.DataFrame(
        {"source": codes[edges.row], "target": codes[edges.col], "weight": edges.data}
    )
    table = (
        ends.groupby(["source", "target"])["weight"].agg(edges="size", weight="sum").reset_index()
    )
    sizes, pairs = np.bincount(codes[codes >= 0]), table[["source", "target"]].to_numpy()
    seen, every = (
        room(codes, pairs, len(sizes), hidden, graph.directed)
        for hidden in (graph.unobserved, None)
    )
    weights = table["weight"] * (every / seen)
    table = table.assign(
        weight_per_source=weights / sizes[table["source"]],
        weight_per_target=weights / sizes[table["target"]],
        output_share=weights / weights.groupby(table["source"]).transform("sum"),
        input_share=weights / weights.groupby(table["target"]).transform("sum"),
        observed=seen / every,
    )
    return table[(pairs >= 0).all(axis=1)], float(weights.sum())
