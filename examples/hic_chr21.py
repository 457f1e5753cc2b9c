"""Redraw Fig. 9 of Yang, Sala and Bogdan, Commun. Phys. 4:199 (2021).

    python examples/hic_chr21.py network_sis_chr21.mat --out figures

The file is in the authors' repository, ruocheny/Weighted-Multifractal-Graph-Model on GitHub. It
holds the contacts within a sister chromatid of human chromosome 21 (Mitter et al. 2020).

The entropy is that of the paper's text, over all classes. The paper drew its boxes by hand; these
are the runs of low entropy.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import kronplex as kp

BIN = 100_000


def read(path):
    """The paper's graph, an edge for more than two contacts, with coordinates."""
    graph = kp.read_graph(path, member="adj_cis", min_weight=3, binarize=True)
    starts = graph.nodes * BIN
    bins = {"node": graph.nodes, "chrom": "chr21", "start": starts, "end": starts + BIN}
    return kp.prepare.with_nodes(graph, pd.DataFrame(bins))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--out", type=Path, default=Path("figures"))
    arguments = parser.parse_args()

    graph = read(arguments.file)
    fit = kp.wmgm.fit(graph, levels=3, method="variational", seed=0)
    # The paper fits the empty bins too. They are sure of their class, but they are no domain.
    covered = graph.with_unobserved(nodes=graph.nodes[np.diff(graph.indptr) == 0])
    track = kp.hic.entropy_track(covered, fit)
    domains = kp.hic.entropy_domains(covered, fit, significance=None)
    arguments.out.mkdir(parents=True, exist_ok=True)
    figure = Figure((7, 7.6), layout="constrained")
    kp.plots.contact_map(graph, track, domains, ax=figure.subplots())
    figure.savefig(arguments.out / "fig9.png", dpi=150)
    sure = (track["entropy"] <= 0.1).mean()
    print(f"bound {fit.elbo:,.1f}; {sure:.0%} of the bins have low entropy; {len(domains)} runs")


if __name__ == "__main__":
    main()
