"""The connectomes of C. elegans."""

from pathlib import Path

import pandas as pd

from kronplex.graph.core import Graph
from kronplex.graph.multiplex import Multiplex
from kronplex.io.annotations import read_annotations
from kronplex.io.files import read_graph
from kronplex.io.layers import read_multiplex

CELEGANS = Path(__file__).with_name("celegans.csv.gz")
"""The table `pre,post,layer,weight`, whose layers are `chemical` and `electrical`."""


def celegans() -> Graph:
    """The hermaphrodite's connectome (Cook et al. 2019): 448 neurons, muscles and other cells.

    The graph is directed, and its weights are the sums over chemical synapses and gap junctions.

    Returns
    -------
    Graph
        A graph whose ids are the cells' names.

    Examples
    --------
    >>> kp.datasets.celegans().n_nodes
    448
    """
    return read_graph(CELEGANS)


def celegans_layers() -> Multiplex:
    """The same connectome as a multiplex of two layers: `chemical` and `electrical`.

    Returns
    -------
    Multiplex
        A directed multiplex, in which a gap junction is an edge each way.
    """
    return read_multiplex(CELEGANS)


def celegans_types() -> pd.Series:
    """The type of each cell of that connectome, as OpenWorm's `cect` lists it.

    Returns
    -------
    Series
        One of 26 types, such as "Head motor neuron", for 440 of the 448 cells, by name.

    Examples
    --------
    >>> kp.datasets.celegans_types()["ALML"]
    'Mechanosensory'
    """
    return read_annotations(CELEGANS.with_name("celegans_types.csv.gz"), "type", ids="cell")


def celegans_ages() -> list[Graph]:
    """The brains of eight other worms, from birth to adulthood (Witvliet et al. 2021).

    The first four are of the larval stage L1, the next two of L2 and L3, and the last two adults.
    Cells are named as in `celegans`, so `celegans_types` has the types of all but a few.

    Returns
    -------
    list of Graph
        A directed graph for each animal, the youngest first. Its weights count chemical synapses.

    Examples
    --------
    >>> newborn, *_, adult = kp.datasets.celegans_ages()
    >>> newborn.n_edges, adult.n_edges
    (775, 2186)
    """
    path = CELEGANS.with_name("celegans_ages.csv.gz")
    return [read_graph(path, where={"animal": animal}) for animal in range(1, 9)]
