"""Draw the README's picture: the three engines on the bundled connectome of C. elegans.

python examples/overview.py docs/images/overview.png
"""

import sys

from matplotlib.figure import Figure

import kronplex as kp


def main(path="overview.png"):
    graph, truth = kp.datasets.celegans(), kp.datasets.celegans_layers()
    fit = kp.wmgm.fit(graph, levels=3, seed=0)
    tree = kp.wmgm.fit_cascade(graph, seed=0)
    layers = kp.multiplex.reconstruct(truth.observe(0.25, seed=0), seed=0)

    figure = Figure((13, 3.7), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    kp.plots.tree(tree, ax=left).set_title("A worm's connectome, by class")
    kp.plots.generator(fit, ax=middle).set_title("The generator behind it")
    kp.plots.roc(layers.score(truth), ax=right).set(
        title="Its layers, with most entries hidden", aspect=1
    )
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
