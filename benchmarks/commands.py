"""Each command, from its files to its results. `start_up` times the process around it."""

import contextlib
import io
import json
from itertools import product
from pathlib import Path

import pandas as pd

import kronplex as kp
from kronplex.cli import main

from .data import GRAPHS, at_hand, real
from .graphs import DEGREES, communities, contacts, layer_table, layers
from .scratch import scratch
from .sizes import EFFORT, QUICK, several, size, sizes
from .writers import write_dump

GRAPH, LAYERS = "{folder}/graph.csv", "{folder}/layers.csv"
FIT, TREE = "{folder}/fit0.npz", "{folder}/tree.npz"
_EFFORT = " ".join(f"--{name.replace('_', '-')} {n}" for name, n in EFFORT.items())
FITTING = f"--levels 3 --seed 0 {_EFFORT}"
COMMANDS = {
    "info": f"info {GRAPH}",
    "export": f"export {GRAPH} --out {{out}}.npz",
    "fit": f"fit {GRAPH} {FITTING} --out {{out}}",
    "cascade": f"cascade {GRAPH} --seed 0 --out {{out}}",
    "types": f"types {GRAPH} --out {{out}}",
    "labelled": f"types {GRAPH} --annotations {{folder}}/types.csv --out {{out}}",
    "transfer": f"transfer {GRAPH} {GRAPH} --annotations {{folder}}/types.csv --out {{out}}",
    "match": f"match {GRAPH} {GRAPH} --out {{out}}",
    "sample": f"sample {FIT} --seed 0 --out {{out}}.csv",
    "subsample": f"subsample {GRAPH} --sizes {{half}} --repeats 2 {FITTING} --out {{out}}",
    "sweep": f"subsample {LAYERS} --shares 0.25 --repeats 2 --seed 0 --out {{out}}",
    "check": f"check {FIT} {GRAPH} --seed 0 --out {{out}}",
    "links": f"links {TREE} {GRAPH} --out {{out}}",
    "motifs": f"motifs {TREE} {GRAPH} --out {{out}}",
    "spectrum": f"spectrum {FIT} --out {{out}}",
    "compare": f"compare {FIT} {{folder}}/fit1.npz --out {{out}}",
    "changes": f"compare {GRAPH} {GRAPH} --annotations {{folder}}/types.csv --out {{out}}",
    "annotate": f"annotate {FIT} {{folder}}/types.csv --out {{out}}",
    "place": f"place {FIT} {GRAPH} --out {{out}}",
    "predict": f"annotate {TREE} {{folder}}/types.csv --predict --out {{out}}",
    "domains": "domains {folder}/contacts.txt --region chr1 --levels 3 --seed 0 --out {out}",
    "insulation": "domains {folder}/contacts.txt --region chr1 --out {out}",
    "reconstruct": f"reconstruct {LAYERS} --observe 0.25 --seed 0 --out {{out}}",
}


def kronplex(line, **fields):
    """What the command prints on standard output."""
    output, notes = io.StringIO(), io.StringIO()
    with (
        scratch("out") as out,
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(notes),
    ):
        try:
            main([word.format(out=out, **fields) for word in line.split()])
        except SystemExit as ending:
            if ending.code:
                raise RuntimeError(notes.getvalue()) from None
    return output.getvalue()


def _folder(n, degrees):
    return Path(f"{degrees}-{n}")


def _write_inputs(n, degrees):
    folder = _folder(n, degrees)
    folder.mkdir(exist_ok=True)
    kp.write_graph(DEGREES[degrees](n).sample(n, seed=0), folder / "graph.csv")
    graph = kp.read_graph(folder / "graph.csv")
    for seed in range(2):
        kp.wmgm.fit(graph, levels=3, seed=seed, **EFFORT).save(folder / f"fit{seed}.npz")
    kp.wmgm.fit_cascade(graph, seed=0, trees=2 if QUICK else None).save(folder / "tree.npz")
    types = pd.DataFrame({"id": graph.nodes, "type": graph.nodes % 3})
    kp.write_table(types[::2], folder / "types.csv")
    hub = n // 2 if degrees == "heavy-tailed" else 0
    kp.write_table(layer_table(layers(5 * n, hub=hub)), folder / "layers.csv")
    write_dump(contacts(n), folder / "contacts.txt")


def _run(command, n, degrees):
    kronplex(COMMANDS[command], folder=_folder(n, degrees), half=n // 2)


class Small:
    params, param_names, timeout = list(COMMANDS), ["command"], 900
    graph = size(600, 200), "uniform"

    def setup_cache(self):
        _write_inputs(*self.graph)

    setup_cache.timeout = 900

    def time_command(self, command):
        _run(command, *self.graph)


class Large:
    params = [sizes(20_000, quick=200), several(DEGREES), several(COMMANDS)]
    param_names = ["nodes", "degrees", "command"]
    timeout = 900

    def setup_cache(self):
        for n, degrees in product(*self.params[:2]):
            _write_inputs(n, degrees)
            for command in self.params[2]:  # compile outside the measured processes
                _run(command, n, degrees)

    setup_cache.timeout = 3600

    def time_command(self, n, degrees, command):
        _run(command, n, degrees)

    peakmem_command = time_command


ON_REAL = {
    "info": "info {graph}",
    "fit": f"fit {{graph}} {_EFFORT} --seed 0 --out {{out}}",
    "cascade": "cascade {graph} --seed 0 --out {out}",
    "types": "types {graph} --out {out}",
    "labelled": "types {graph} --annotations {types} --out {out}",
    "sample": "sample {tree} --seed 0 --out {out}.npz",
    "check": "check {tree} {graph} --seed 0 --out {out}",
    "links": "links {tree} {graph} --out {out}",
    "motifs": "motifs {tree} {graph} --out {out}",
    "annotate": "annotate {tree} {types} --out {out}",
    "predict": "annotate {tree} {types} --predict --out {out}",
    "place": "place {tree} {graph} --out {out}",
    "proofread": "subsample {graph} --designs proofread --choices random --sizes {fifth} "
    "--repeats 2 --seed 0 --out {out}",
}


class RealCommands:
    """With default options. The annotations are the classes of another seed's tree."""

    params = [several(GRAPHS), list(ON_REAL)]
    param_names, timeout = ["graph", "command"], 900

    def setup_cache(self):
        for name in at_hand(self.params[0]):
            graph = real(name)
            kp.write_graph(graph, f"{name}.npz")
            tree, other = (
                kp.wmgm.fit_cascade(graph, seed=seed, trees=size(4, 2)) for seed in (0, 1)
            )
            tree.save(f"{name}-tree.npz")
            types = pd.DataFrame({"id": graph.nodes, "type": other.labels_at(min(other.levels, 4))})
            kp.write_table(types[::2], f"{name}.csv")

    setup_cache.timeout = 900

    def setup(self, name, command):
        self.files = {"graph": f"{name}.npz", "tree": f"{name}-tree.npz", "types": f"{name}.csv"}
        self.fifth = real(name).n_nodes // 5

    def time_command(self, name, command):
        kronplex(ON_REAL[command], fifth=self.fifth, **self.files)

    peakmem_command = time_command


class Answers:
    """Errors of what the two engines' commands print."""

    params, param_names, timeout = sizes(1000, 20_000, quick=200), ["nodes"], 900

    def track_fit_parameter_error(self, n):
        with scratch("graph.npz") as path:
            kp.write_graph(communities(n).sample(n, seed=0), path)
            facts = json.loads(kronplex(f"fit {{path}} {FITTING} --json", path=path))
        found = kp.wmgm.Model(facts["lengths"], facts["probabilities"], 3)
        return kp.wmgm.parameter_error(found, communities(n))

    def track_reconstruct_log_loss(self, n):
        with scratch("layers.csv") as path:
            kp.write_table(layer_table(layers(5 * n)), path)
            printed = kronplex("reconstruct {path} --observe 0.25 --seed 0 --json", path=path)
        return json.loads(printed)["score"]["log_loss"]


class Demo:
    timeout = 600

    def time_demo(self):
        kronplex("demo --seed 0 --out {out}")
