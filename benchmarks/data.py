"""The real networks, under `KRONPLEX_DATA`."""

import os
from pathlib import Path

import numpy as np

import kronplex as kp

from .sizes import QUICK


def data_folder():
    """Without the folder, asv skips the benchmark whose `setup` asks for it."""
    if not os.environ.get("KRONPLEX_DATA"):
        raise NotImplementedError("KRONPLEX_DATA is not set")
    return Path(os.environ["KRONPLEX_DATA"])


def flywire():
    graph = kp.read_graph(data_folder() / "flywire" / "right_synaptic_matrix.npz")
    return kp.prepare.best_connected(graph, 60) if QUICK else graph


def published(name):
    """An input of the WMGM paper, with its authors' fit."""
    return np.load(data_folder() / "wmgm_paper" / "published_fits" / f"{name}.npz")


def multiplex(name):
    folder = data_folder()
    if name == "larva":
        return kp.read_multiplex(folder / "larva" / "layers.csv.gz", directed=True)
    return kp.read_multiplex(next((folder / "multiplex").glob(f"{name}.edges*"))).undirected()


REAL = {
    "worm": "celegans/herm_full_edgelist.csv",
    "larva": "larva/layers.csv.gz",
    "platynereis": "graphs/pdumerilii_neuronal.xml",
    "enron": "graphs/Email-Enron.txt.gz",
    "neuropil": "flywire/right_synaptic_matrix.npz",
}


def real(name):
    """A real network. The neuropil is FlyWire's AVLP."""
    graph = kp.read_graph(data_folder() / REAL[name])
    if name == "neuropil":
        folder = data_folder() / "flywire"
        via = folder / "right_root_id_to_index.csv"
        groups = kp.read_annotations(folder / "neurons.csv.gz", "group", via=via)
        graph = graph.subgraph(groups.index[groups == "AVLP"])
    return kp.prepare.best_connected(graph, 60) if QUICK else graph
