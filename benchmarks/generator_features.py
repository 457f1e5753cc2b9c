"""Time, memory and error of each kind of fit, on small and large graphs."""

from dataclasses import replace
from functools import partial

from sklearn.metrics import adjusted_rand_score

import kronplex as kp

from .graphs import DEGREES, PAPER, communities, heavy_tailed, planted
from .sizes import EFFORT, several, size, sizes
from .warming import rehearse

WEIGHTS = {"likelihood": "hurdle", "weight_ratios": [[0.8, 0.5], [0.5, 0.7]]}

# The model of n nodes, and the options that fit it.
VARIANTS = {
    "binary": (communities, {}),
    "directed": (lambda n: communities(n, directed=True), {}),
    "geometric": (lambda n: communities(n, likelihood="geometric"), {"likelihood": "geometric"}),
    "hurdle": (lambda n: communities(n, **WEIGHTS), {"likelihood": "hurdle"}),
    "spurious": (lambda n: replace(communities(n), false_edge_rate=3 / n), {"spurious": True}),
    "heavy-tailed": (heavy_tailed, {"degree_corrected": True}),
}


def _fit(graph, levels=3, **options):
    return kp.wmgm.fit(graph, levels=levels, seed=0, **{"threads": 2} | EFFORT | options)


class Iterations:
    """One run of 100 EM iterations, long enough to dwarf its preparation."""

    params = [sizes(30_000), list(DEGREES), [3, 6], [1, 2]]
    param_names = ["nodes", "degrees", "levels", "threads"]
    timeout = 300

    def setup(self, n, degrees, levels, threads):
        self.graph = DEGREES[degrees](n).sample(n, seed=0)

    def time_em(self, n, degrees, levels, threads):
        one_run = {"method": "variational", "restarts": 0, "tolerance": 0, "max_iterations": 100}
        corrected = degrees == "heavy-tailed"
        _fit(self.graph, levels, threads=threads, degree_corrected=corrected, **one_run)


class Stages:
    """Fits whose time goes mostly into one stage."""

    timeout = 300

    def setup(self):
        self.sparse = communities(size(2000, 200)).sample(size(2000, 200), seed=0)
        self.dense = PAPER.sample(size(200, 60), seed=0)

    def time_search(self):
        _fit(self.sparse, method="variational", restarts=size(30, 1))

    def time_choice_of_levels(self):
        _fit(self.sparse, levels=None, method="variational")

    def time_gibbs(self):
        _fit(self.dense, restarts=1)


def _compile_variants():
    fits = Fits()
    rehearse(fits, fits.time_default, *fits.params)


_compile_variants.timeout = 1800


class Fits:
    params = [sizes(2000, 100_000, quick=200), list(VARIANTS)]
    param_names = ["nodes", "variant"]
    timeout = 900

    def setup(self, n, variant):
        model, self.options = VARIANTS[variant]
        self.truth = model(n)
        self.graph, self.labels = planted(self.truth, n)

    def time_variational(self, n, variant):
        _fit(self.graph, method="variational", **self.options)

    def time_default(self, n, variant):
        _fit(self.graph, **self.options)

    def peakmem_default(self, n, variant):
        self.time_default(n, variant)

    # On this method alone, so that the others do not wait for every variant.
    peakmem_default.setup_cache = _compile_variants

    def track_one_minus_ari(self, n, variant):
        return 1 - adjusted_rand_score(self.labels, _fit(self.graph, **self.options).labels)

    def track_parameter_error(self, n, variant):
        return kp.wmgm.parameter_error(_fit(self.graph, **self.options), self.truth)

    # Propensities absorb the scale of the generator.
    track_parameter_error.params = [
        params[0],
        [each for each in VARIANTS if each != "heavy-tailed"],
    ]


# Each takes two graphs of one model, and the options of a fit.
CHOICES = {
    "levels": lambda graphs, **options: kp.wmgm.fit(graphs[0], **options),
    "select": lambda graphs, **options: kp.wmgm.select(
        graphs[0], levels=range(1, size(5, 3)), **options
    ),
    "fit_together": lambda graphs, **options: kp.wmgm.fit_together(
        graphs, shared_lengths=True, levels=3, **options
    )[0],
}


class Choices:
    """Features that run several fits."""

    params = [sizes(1000, 20_000, quick=200), several(DEGREES), list(CHOICES)]
    param_names = ["nodes", "degrees", "feature"]
    timeout = 1800

    def setup_cache(self):
        rehearse(self, self.time_choose, *self.params)

    def setup(self, n, degrees, feature):
        model = DEGREES[degrees](n)
        graph, self.labels = planted(model, n)
        graphs = [graph, model.sample(n, seed=1)]
        options = {"method": "variational", "seed": 0, "threads": 2} | EFFORT
        corrected = degrees == "heavy-tailed"
        self.choose = partial(CHOICES[feature], graphs, degree_corrected=corrected, **options)

    def time_choose(self, n, degrees, feature):
        self.choose()

    peakmem_choose = time_choose

    def track_one_minus_ari(self, n, degrees, feature):
        """A wrong M or K shows here too."""
        return 1 - adjusted_rand_score(self.labels, self.choose().labels)


class HeldOut:
    params, param_names, timeout = Choices.params[:2], Choices.param_names[:2], 900

    def setup_cache(self):
        rehearse(self, self.time_held_out, *self.params)

    def setup(self, n, degrees):
        graph = DEGREES[degrees](n).sample(n, seed=0)
        fit = _fit(graph, method="variational", degree_corrected=degrees == "heavy-tailed")
        self.held_out = partial(kp.wmgm.held_out, fit, graph, seed=0, threads=2)

    def time_held_out(self, n, degrees):
        self.held_out()

    peakmem_held_out = time_held_out

    def track_one_minus_auc(self, n, degrees):
        return 1 - self.held_out()["auc"].iloc[0]
