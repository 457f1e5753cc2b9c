"""What ten times the edges cost. The aim is at most 13 times the time and the memory."""

import tracemalloc
from functools import partial

import kronplex as kp

from .cascade import fit_cascade
from .paired_graphs import shuffled
from .sizes import several, size
from .typed_graphs import lattice, some_labels
from .yardstick import best_time

SIDES = several([19, 60])  # of lattices of 30 types, with 150,000 and 1.5 million edges

# The package of each function, and the inputs that it takes.
FUNCTIONS = {
    "find": ("celltypes", "graph"),
    "predict": ("celltypes", "graph", "labels"),
    "wiring": ("celltypes", "graph", "types"),
    "defining_partners": ("celltypes", "graph", "types"),
    "transfer": ("celltypes", "graph", "types", "copy"),
    "match": ("celltypes", "graph", "copy"),
    "differences": ("celltypes", "graph", "copy", "types"),
    "compare": ("wmgm", "graph", "copy"),
    "fit_cascade": ("wmgm", "graph"),
    "missing_edges": ("wmgm", "cascade", "graph"),
    "suspect_edges": ("wmgm", "cascade", "graph"),
    "motifs": ("wmgm", "cascade", "graph"),
}


def call_of(function, side):
    package, *names = FUNCTIONS[function]
    graph, types = lattice(size(side, 3), size(30, 6), 0)
    inputs = {"graph": graph, "types": types, "copy": shuffled(graph, 0)}
    inputs["labels"] = some_labels(types, 0.02, 0)
    if "cascade" in names:
        inputs["cascade"] = fit_cascade(graph)
    work = getattr(getattr(kp, package), function)
    return partial(fit_cascade if function == "fit_cascade" else work, *map(inputs.get, names))


def peak_bytes(call):
    """Of what Python, NumPy and Numba allocate during the call: neither imports nor inputs."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class Tenfold:
    params, param_names, unit, timeout = list(FUNCTIONS), ["function"], "ratio", 1800

    def setup(self, function):
        self.calls = [call_of(function, side) for side in SIDES]
        for call in self.calls:  # each size may load kernels of its own
            call()

    def track_time(self, function):
        seconds = [best_time(call, 2) for call in self.calls]
        return seconds[-1] / seconds[0]

    def track_memory(self, function):
        peaks = [peak_bytes(call) for call in self.calls]
        return peaks[-1] / peaks[0]
