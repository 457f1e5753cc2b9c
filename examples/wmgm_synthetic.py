"""Redraw Fig. 3 to 5 of Yang, Sala and Bogdan, Commun. Phys. 4:199 (2021), and compare numbers.

    python examples/wmgm_synthetic.py --out figures [--figures 3 4 5] [--quick]

The graphs are drawn from the paper's model, so no data are needed. A stopped run resumes.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import mannwhitneyu
from wmgm_common import draw_check, effort, panels, parser_of, side_by_side

import kronplex as kp
from kronplex.experiments import draw, subsample
from kronplex.wmgm import parameter_error

MODEL = kp.wmgm.Model([0.7, 0.3], [[0.8, 0.5], [0.5, 0.4]], levels=3)
PARAMETERS = {"l_0": 0.7, "p_0_0": 0.8, "p_0_1": 0.5, "p_1_1": 0.4}
PUBLISHED_LAWS = {0.035: "332 N^-1.04", 0.05: "95 N^-0.97"}


def draw_parameters(axes, result, x):
    for name, true in PARAMETERS.items():
        kp.plots.sampling_curves(result, x, name, label=name, ax=axes).set_ylabel("estimate")
        axes.axhline(true, color="grey", linewidth=0.5)


def figure_3(folder, quick):
    graph = MODEL.sample(500, seed=0)
    fit = kp.wmgm.fit(graph, levels=3, likelihood="geometric", **effort(quick))
    figure, row = panels(5)
    kp.plots.convergence(fit, ax=row[0])
    kp.plots.intervals(fit, ax=row[1])
    row[1].plot(list(PARAMETERS.values()), range(len(PARAMETERS)), "kx", label="truth")
    row[1].legend()
    rows = [
        ("error, variational", "3.2%", f"{parameter_error(fit.variational.model, MODEL):.1%}"),
        ("error, posterior mean", "-", f"{parameter_error(fit, MODEL):.1%}"),
    ]
    side_by_side("Fig. 3: one graph of 500 nodes", rows + draw_check(row[2:], fit, graph))
    return figure


def figure_4(folder, quick):
    result = subsample(
        MODEL,
        [50, 200] if quick else range(50, 501, 50),
        populations=[1000, 100_000] if quick else [1000, 5000, 10_000, 50_000, 100_000],
        repeats=2 if quick else 10,
        out=folder,
        **effort(quick),
    )
    largest = replace(result, table=result.table.query("population == 100_000"))
    figure, row = panels(5)
    draw_parameters(row[0], largest, "size")
    kp.plots.sampling_curves(largest, ax=row[1])
    errors = largest.summary()[["size", "error", "error_sd"]]
    rows = [
        (f"error at {size} nodes", "3.1% ± 0.5%" if size == 200 else "-", f"{mean:.1%} ± {sd:.1%}")
        for size, mean, sd in errors.itertuples(index=False)
    ]
    for error, published in PUBLISHED_LAWS.items():
        least, law = result.smallest_sample(error), result.power_law(error).iloc[0]
        row[2].plot(least["population"], least["share"], "o-", label=f"error ≤ {error:.1%}")
        ours = f"{law['prefactor']:.0f} N^{law['exponent']:.2f}"
        rows.append((f"share of N nodes for {error:.1%}", published, ours))
    row[2].set(xlabel="population", ylabel="share observed", xscale="log", yscale="log")
    row[2].legend()
    kp.plots.sampling_curves(result, ax=row[3])
    draw_spectrum_widths(row[4], quick)
    side_by_side("Fig. 4: samples of a population of 100,000, and of others", rows)
    return figure


def draw_spectrum_widths(axes, quick):
    """Fig. 4e: the error at 200 nodes for random generators, with ever more held at ½."""
    rng = np.random.default_rng(0)
    for held, label in enumerate(["all random", "p_0_1 = ½", "p_0_1 = l_0 = ½"]):
        points = []
        for _ in range(1 if quick else 20):
            across, share, first, second = np.append([0.5] * held, rng.uniform(0.1, 0.9, 4 - held))
            model = kp.wmgm.Model([share, 1 - share], [[first, across], [across, second]], 3)
            table = subsample(model, 200, repeats=1, **effort(quick)).table
            points.append((kp.wmgm.spectrum(model).width, table["error"][0]))
        axes.plot(*np.transpose(points), "*.o"[held], label=label)
    axes.set(xlabel="width of the spectrum", ylabel="error")
    axes.legend()


def figure_5(folder, quick):
    binary = replace(MODEL, likelihood="binary")
    size = 150 if quick else 500
    levels = [0.03, 0.1] if quick else [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
    options = {"noise": levels, "repeats": 2 if quick else 10, **effort(quick)}
    plain = subsample(binary, size, correct=False, out=folder / "plain", **options)
    corrected = subsample(binary, size, out=folder / "corrected", **options)

    true = binary.sample(size, seed=0)
    noisy = draw(true, size, noise=0.1, seed=0)
    links = kp.wmgm.link_reliability(kp.wmgm.fit(noisy, levels=3, **effort(quick)), noisy)
    real = true.to_scipy().toarray()[links["source"], links["target"]] > 0
    figure, row = panels(3)
    row[0].ecdf(links["reliability"][real], label="true edges")
    row[0].ecdf(links["reliability"][~real], label="false edges", linestyle="--")
    row[0].set(xlabel="link reliability", ylabel="cumulative share")
    row[0].legend()
    draw_parameters(row[1], plain, "noise")
    kp.plots.sampling_curves(plain, "noise", label="noise ignored", ax=row[2])
    kp.plots.sampling_curves(corrected, "noise", label="noise estimated", ax=row[2])

    errors = [each.table.groupby("noise")["error"].mean() for each in (plain, corrected)]
    rows = [
        (
            f"error at noise {noise:g}",
            "below 5%" if noise < 0.1 else "10%" if noise == 0.1 else "-",
            f"{errors[0][noise]:.1%}; with the rate estimated, {errors[1][noise]:.1%}",
        )
        for noise in levels
    ]
    of_true, of_false = links["reliability"][real], links["reliability"][~real]
    auc = mannwhitneyu(of_true, of_false).statistic / (len(of_true) * len(of_false))
    side_by_side("Fig. 5: false edges", [*rows, ("AUC of reliability", "-", f"{auc:.3f}")])
    return figure


def main(arguments=None):
    figures = {3: figure_3, 4: figure_4, 5: figure_5}
    parser = parser_of(__doc__)
    parser.add_argument("--figures", type=int, nargs="+", choices=figures, default=figures)
    options = parser.parse_args(arguments)
    options.out.mkdir(parents=True, exist_ok=True)
    for number in options.figures:
        folder = options.out / f"wmgm_{number}{'_quick' * options.quick}"
        figures[number](folder, options.quick).savefig(options.out / f"wmgm_{number}.png")


if __name__ == "__main__":
    main()
