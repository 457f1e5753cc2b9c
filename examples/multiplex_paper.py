"""Redraw Fig. 3 to 6 of Wu et al., Commun. Phys. 5:163 (2022), in kind, on the data at hand.

    python examples/multiplex_paper.py DATA --out figures [--quick]

DATA is a folder of multiplexes with the suffix .edges, in rows of `layer source target [weight]`.
The paper's examples are used if they are there, and otherwise the first files stand in for them:

    celegans.edges  the worm's connectome (Chen et al. 2006), and
    london.edges    London's railways (De Domenico et al. 2014), both from Manlio De Domenico's
                    collection of multiplex data sets;
    sfhh.edges      contacts at a conference, from SocioPatterns, with a layer for each day.

The full size takes a few minutes. Directions are ignored. Fig. 4 and 5 take each network's two
largest layers, as the theory is for two, and the paper's own method, the one that it describes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from scipy import sparse

import kronplex as kp
from kronplex.multiplex import Theory, percolation, random_walk, reconstruct, spreading
from kronplex.plots.style import COLOURS, next_series

SHARES = [0.05, 0.25, 0.5]
SHARE_LABEL = "observed share c"
SYNTHETIC = {"color": "black", "marker": "o", "ms": 3, "fillstyle": "none"}


def marked(index):
    return {"color": COLOURS[index % len(COLOURS)], "marker": "os^DvPX*"[index % 8], "ms": 4}


def panels(rows, columns):
    figure = Figure(figsize=(4.2 * columns, 3.4 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns)


def save(figure, path):
    for letter, axes in zip("abcdefghi", figure.axes, strict=False):
        axes.set_title(f"{letter}  {axes.get_title()}", loc="left")
        axes.set_title("")
        if axes.get_legend() is None and not figure.legends:
            axes.legend()
    figure.savefig(path, dpi=130)
    print(path, flush=True)


def error_bars(axes, x, table, **style):
    """The mean and standard deviation of each row of `table`, without its undefined scores."""
    table = np.ma.masked_invalid(table)
    axes.errorbar(x, table.mean(axis=1), table.std(axis=1), capsize=2, lw=1, **style)


def guess(truth, share, method="stacked", seed=0):
    return reconstruct(truth.observe(share, seed=seed), method, seed=seed)


def scores(truth, shares, method, repeats, name):
    """(shares, repeats) values of one score."""
    trials = [[guess(truth, c, method, seed) for seed in range(repeats)] for c in shares]
    return np.array([[getattr(trial.score(truth), name) for trial in row] for row in trials])


def two_largest(truth):
    """The two largest layers, the sparser first."""
    order = np.argsort(truth.present.sum(axis=0), kind="stable")
    return truth.select(truth.layers[index] for index in order[-2:])


def synthetic(ratio, alike=1.0, n=400, degree=8):
    """Two Chung-Lu layers, in which the share `alike` of the nodes has the same weight."""
    random = np.random.default_rng(0)
    weights = random.lognormal(0, 0.8, (2, n))
    weights[1] = np.where(random.random(n) < alike, weights[0], weights[1])
    graphs = []
    for weight, scale in zip(weights, (ratio, 1), strict=True):
        ends = random.choice(n, (2, round(scale * degree * n / 2)), p=weight / weight.sum())
        matrix = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n, n))
        graphs.append(kp.as_graph(matrix, directed=False))
    return kp.Multiplex.from_graphs(graphs)


def fitted(pair, shares, repeats):
    """The accuracy of em at these shares, and the theory with the s that comes closest to it."""
    real = np.nanmean(scores(pair, shares, "em", repeats, "accuracy"), axis=1)
    theory = Theory.of(pair)
    options = [replace(theory, exponent=s) for s in np.linspace(0.01, 2, 200)]
    return real, min(options, key=lambda option: np.square(option.accuracy(shares) - real).sum())


def layer_by_layer(seen):
    """Link prediction from each layer's own observed edges: the product of the ends' degrees."""
    columns = []
    for held in (seen.known == 1).T:
        degrees = np.bincount(seen.ends[held].ravel(), minlength=seen.n_nodes) + 1
        columns.append(degrees[seen.ends].prod(axis=1) / degrees.sum())
    return np.column_stack(columns)


def figure_3(networks, examples, shares, repeats):
    """How well layers are recovered."""
    figure, grid = panels(2, 4)
    for row, name in zip(grid, examples[:2], strict=True):
        truth = networks[name]
        for index, method in enumerate(["stacked", "em"]):
            table = scores(truth, shares, method, repeats, "mean_auc")
            error_bars(row[0], shares, table, label=method, **marked(index))
        views = [[truth.observe(c, seed=seed) for seed in range(repeats)] for c in shares]
        table = [
            [kp.multiplex.score(layer_by_layer(seen), seen, truth).mean_auc for seen in view]
            for view in views
        ]
        error_bars(row[0], shares, table, label="layer by layer", **marked(2))
        row[0].set(title=name, xlabel=SHARE_LABEL, ylabel="mean AUC of the layers")

        largest = truth.layers[truth.present.sum(axis=0).argmax()]
        for share in SHARES:
            result, label = guess(truth, share), f"c = {share}"
            kp.plots.roc(result.score(truth), label=label, ax=row[1])
            known = truth if share == SHARES[-1] else None
            kp.plots.degree_distribution(result, largest, known, label=label, ax=row[2])
        row[1].set(title=f"{name}, all layers")
        row[2].set(title=f"{name}, largest layer")
    for axes, method in zip(grid[:, 3], ["stacked", "em"], strict=True):
        for index, (name, truth) in enumerate(networks.items()):
            table = scores(truth, shares, method, repeats, "accuracy")
            error_bars(axes, shares, table, label=name, **marked(index))
        axes.set(title=method, xlabel=SHARE_LABEL, ylabel="accuracy", ylim=(0.35, 1.01))
        axes.legend(ncols=2)
    return figure


def figure_4(networks, shares, repeats):
    """The discrimination indicator, and the accuracy that it predicts."""
    figure, (left, middle, right) = panels(1, 3)
    fine = np.linspace(0, 1, 101)
    for r, v in [(1, 0.1), (0.25, 0.1), (1, 0.5), (0.25, 0.2)]:
        indicator = Theory(r, v, exponent=0.5).indicator(fine)
        left.plot(fine, indicator, **next_series(left, f"r = {r}, v = {v}"))
    left.set(title="theory, s = 0.5", xlabel=SHARE_LABEL, ylabel="indicator ρH")

    groups = {name: [two_largest(truth)] for name, truth in networks.items()}
    groups["synthetic"] = [synthetic(r, alike) for r in (0.3, 1) for alike in (0, 0.5, 1)]
    points, fits = [], []
    for index, (name, pairs) in enumerate(groups.items()):
        for pair in pairs:
            real, theory = fitted(pair, shares, repeats)
            points.append([theory.indicator(shares), real])
            fits.append([Theory.of(pair).cosine, theory.exponent])
            style = marked(index) if name in networks else SYNTHETIC
            style = style | {"ls": "", "label": name if pair is pairs[0] else None}
            middle.plot(*points[-1], **style)
            right.plot(*fits[-1], **style)
    pearson = np.corrcoef(np.hstack(points))[0, 1]
    middle.plot([0, 0.5], [1, 0.5], color="black", lw=1, label="1 − ρH")
    middle.set(xlabel="indicator ρH, with s fitted", ylabel="accuracy of em")
    middle.set(title=f"Pearson {pearson:.2f}")
    left.legend()
    figure.legend(*middle.get_legend_handles_labels(), loc="outside right center")
    right.axline((0, 0), (theory.cosine, theory.exponent), color="black", ls=":", lw=1)
    right.set(xlabel="cosine of the degree sequences", ylabel="fitted s", xlim=(0, 1))
    right.set(title=f"Pearson {np.corrcoef(np.transpose(fits))[0, 1]:.2f}; dotted: assumed s")
    return figure


def figure_5(networks, examples, shares, points, repeats):
    """Dividing a budget between two layers."""
    figure, row = panels(1, 2)
    for axes, name in zip(row, examples[:2], strict=True):
        pair = two_largest(networks[name])
        _, theory = fitted(pair, shares, repeats)
        budgets = 0.1, 0.3, 0.5, 0.7
        kp.plots.budget_curves(theory, budgets, ax=axes)
        for index, budget in enumerate(budgets):
            low, high = max(2 * budget - 1, 0), min(2 * budget, 1)
            coarse = np.linspace(low, high, points)
            splits = np.column_stack([coarse, coarse[::-1]])
            table = scores(pair, splits, "em", repeats, "accuracy")
            error_bars(axes, coarse / (2 * budget), table, ls="", **marked(index))
        axes.set(title=f"{name}: points simulated, lines F", ylabel="accuracy of em")
        axes.set(xlabel="part of the budget in the sparser layer", ylim=(0.4, 1.02))
        axes.legend(ncols=2, loc="lower center")
    return figure


def figure_6(networks, examples, runs):
    """Dynamics on the reconstruction and on the truth, with bands that hold 90% of the runs."""
    figure, grid = panels(2, 3)

    def draw(axes, process, network, label):
        kp.plots.dynamics(process(network, runs=runs, seed=0), label=label, ax=axes)

    processes = percolation, random_walk, spreading
    for (top, bottom), process, name in zip(grid.T, processes, examples, strict=True):
        draw(top, process, networks[name], "truth")
        for share in SHARES:
            draw(top, process, guess(networks[name], share), f"c = {share}")
        top.set(title=name)
        for ratio in 0.25, 1:
            truth = synthetic(ratio)
            draw(bottom, process, truth, f"r = {ratio}, truth")
            draw(bottom, process, guess(truth, 0.25), f"r = {ratio}, c = 0.25")
        bottom.set(title="synthetic")
    return figure


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of .edges files")
    parser.add_argument("--out", type=Path, default=Path("figures"), help="the folder to draw in")
    parser.add_argument("--quick", action="store_true", help="few points and one trial of each")
    options = parser.parse_args(arguments)
    paths = sorted(options.data.glob("*.edges"))
    if not paths:
        parser.error(f"there are no .edges files in {options.data}")
    networks = {path.stem: kp.read_multiplex(path).undirected() for path in paths}
    examples = [
        name if name in networks else paths[index % len(paths)].stem
        for index, name in enumerate(["celegans", "london", "sfhh"])
    ]
    shares, repeats, points, runs = (
        ([0.1, 0.5], 1, 3, 5) if options.quick else ([0.05, 0.15, 0.3, 0.5, 0.7, 0.9], 5, 7, 100)
    )
    print(f"Drawing four figures from {', '.join(networks)}.", flush=True)
    options.out.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context({"legend.fontsize": 8, "axes.spines.top": 0, "axes.spines.right": 0}):
        save(figure_3(networks, examples, shares, repeats), options.out / "figure_3.png")
        save(figure_4(networks, shares, repeats), options.out / "figure_4.png")
        save(figure_5(networks, examples, shares, points, repeats), options.out / "figure_5.png")
        save(figure_6(networks, examples, runs), options.out / "figure_6.png")


if __name__ == "__main__":
    main()
