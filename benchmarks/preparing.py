"""What is done to a graph between reading and fitting it."""

import pandas as pd

import kronplex as kp
from kronplex import prepare

from .graphs import DEGREES, edge_table
from .hic import contact_map
from .sizes import several, sizes

STEPS = {
    "best_connected": lambda graph: prepare.best_connected(graph, graph.n_nodes // 2),
    "bin_weights": lambda graph: prepare.bin_weights(graph, [0, 2, 4, 8]),
    "binarize": prepare.binarize,
    "drop_isolated": prepare.drop_isolated,
    "min_weight": lambda graph: prepare.min_weight(graph, 5),
    "symmetrize": prepare.symmetrize,
    "where": lambda graph: prepare.where(graph, {"side": "left"}),
    "with_nodes": lambda graph: prepare.with_nodes(graph, range(2 * graph.n_nodes)),
    "subgraph": lambda graph: graph.subgraph(graph.nodes[::2]),
    "to_networkx": kp.Graph.to_networkx,
    "to_scipy": kp.Graph.to_scipy,
}


class Steps:
    """On a directed graph with weights, annotations and some isolated nodes."""

    params = [sizes(1000, 200_000, quick=200), several(DEGREES), list(STEPS)]
    param_names = ["nodes", "degrees", "step"]
    timeout = 300

    def setup(self, n, degrees, step):
        sides = pd.DataFrame(enumerate(["left", "right"] * (n // 2 + 5)), columns=["id", "side"])
        self.graph = prepare.with_nodes(kp.as_graph(edge_table(n, degrees), directed=True), sides)

    def time_step(self, n, degrees, step):
        STEPS[step](self.graph)

    peakmem_step = time_step


class Coarsening:
    params, param_names = sizes(1000, 30_000, quick=200), ["bins"]

    def setup(self, n):
        self.graph = contact_map(n)

    def time_coarsen(self, n):
        prepare.coarsen(self.graph, 5)

    peakmem_coarsen = time_coarsen
