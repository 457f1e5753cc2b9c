"""Reading and writing tables, and converting what is in memory. `formats` has the rest.

`python -m benchmarks.reading [ROWS]` sets the large edge lists against `pandas.read_csv`.
"""

import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

import kronplex as kp

from .graphs import BIN, DEGREES, adjacency, edge_table, layer_table, layers
from .scratch import scratch
from .sizes import several, size, sizes
from .writers import write_bed
from .yardstick import best_time

N_NEURONS = 139_255


def codex_table(n_rows):
    """A table like FlyWire Codex's: 18-digit ids, and several rows a pair."""
    random = np.random.default_rng(0)
    ids = 720575940600000000 + random.choice(10**8, N_NEURONS, replace=False)
    pairs = ids[random.integers(N_NEURONS, size=(n_rows // 2, 2))]
    pre, post = pairs[np.sort(random.integers(len(pairs), size=n_rows))].T
    return pd.DataFrame(
        {
            "pre_root_id": pre,
            "post_root_id": post,
            "neuropil": pd.Categorical.from_codes(
                random.integers(3, size=n_rows), ["ME_R", "AL_L", "LO_R"]
            ),
            "syn_count": random.geometric(0.2, n_rows),
            "nt_type": pd.Categorical.from_codes(random.integers(2, size=n_rows), ["ACH", "GABA"]),
        }
    )


def _short_ids(table):
    ends = {
        end: table[f"{end}_root_id"].rank(method="dense").astype(int) for end in ("pre", "post")
    }
    return pd.DataFrame({"source": ends["pre"], "target": ends["post"], "weight": table.syn_count})


def _text_ids(table):
    table = _short_ids(table)
    names = pd.Index([f"neuron_{number}" for number in range(N_NEURONS + 1)])
    return table.assign(
        **{e: pd.Categorical.from_codes(table[e], names) for e in ("source", "target")}
    )


# Each is made from a Codex table. The last two leave the direction to be inferred.
EDGE_LISTS = {"codex": lambda table: table, "integers": _short_ids, "text": _text_ids}


class EdgeList:
    params = [sizes(1_000_000, 10_000_000), list(EDGE_LISTS)]
    param_names = ["rows", "ids"]
    timeout = 900

    def setup_cache(self):
        for rows in self.params[0]:
            table = codex_table(rows)
            for ids, make in EDGE_LISTS.items():
                make(table).to_csv(f"{ids}_{rows}.csv", index=False)

    def track_time_over_read_csv(self, rows, ids):
        path = f"{ids}_{rows}.csv"
        return best_time(partial(kp.read_graph, path), 2) / best_time(partial(pd.read_csv, path), 2)

    track_time_over_read_csv.unit = "ratio"

    def time_read_graph(self, rows, ids):
        kp.read_graph(f"{ids}_{rows}.csv")

    peakmem_read_graph = time_read_graph


class ShortList:
    """500,000 rows, which take little time to write."""

    params, param_names, timeout = list(EDGE_LISTS), ["ids"], 300

    def setup_cache(self):
        table = codex_table(size(500_000))
        for ids, make in EDGE_LISTS.items():
            make(table).to_csv(f"{ids}.csv", index=False)

    def time_read_graph(self, ids):
        kp.read_graph(f"{ids}.csv")

    peakmem_read_graph = time_read_graph


_PEAK = """
import re, sys, kronplex
kronplex.read_graph(sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def compare_with_pandas(rows):
    """Print both times, and the peak memory on Linux of a process that only reads the file."""
    table = codex_table(rows)
    for ids, make in EDGE_LISTS.items():
        with scratch(f"{ids}.csv") as path:
            make(table).to_csv(path, index=False)
            own, other = (
                best_time(partial(read, path), 3) for read in (kp.read_graph, pd.read_csv)
            )
            peak = int(subprocess.check_output([sys.executable, "-c", _PEAK, path])) * 1024
        print(f"{ids}: {own:.2f} s, pandas {other:.2f} s, {own / other:.2f}×, {peak / 1e9:.2f} GB")


TABLES = {
    "read_multiplex": lambda rows: kp.read_multiplex(f"layers_{rows}.csv"),
    "read_observation": lambda rows: kp.read_observation(
        f"aggregate_{rows}.csv", f"known_{rows}.csv", complete=True
    ),
    "read_annotations": lambda rows: kp.read_annotations(f"types_{rows}.csv"),
    "read_bed": lambda rows: kp.read_bed(f"intervals_{rows}.bed"),
}


class Tables:
    """Layers, annotations of nodes, and intervals of a genome."""

    params = [sizes(10_000, 1_000_000), list(TABLES)]
    param_names = ["rows", "reader"]
    timeout = 300

    def setup_cache(self):
        for rows in self.params[0]:
            truth, ids = layers(rows), np.arange(rows)
            table = layer_table(truth)
            table.to_csv(f"layers_{rows}.csv", index=False)
            aggregate = pd.DataFrame(truth.ends, columns=["source", "target"])
            aggregate.to_csv(f"aggregate_{rows}.csv", index=False)
            table.merge(aggregate[::4]).to_csv(f"known_{rows}.csv", index=False)
            pd.DataFrame({"id": ids, "type": ids % 50}).to_csv(f"types_{rows}.csv", index=False)
            intervals = pd.DataFrame({"chrom": "chr1", "start": ids * BIN, "end": (ids + 1) * BIN})
            write_bed(intervals, f"intervals_{rows}.bed")

    def time_read(self, rows, reader):
        TABLES[reader](rows)

    peakmem_read = time_read


class Writing:
    params, param_names = sizes(10_000, 1_000_000), ["rows"]

    def setup(self, rows):
        self.table = codex_table(rows)

    def time_write_table(self, rows):
        with scratch("table.csv") as path:
            kp.write_table(self.table, path)

    peakmem_write_table = time_write_table


class Bundled:
    params = ["celegans", "celegans_ages", "celegans_layers", "celegans_types"]
    param_names = ["data set"]

    def time_load(self, name):
        getattr(kp.datasets, name)()

    peakmem_load = time_load


# What `as_graph` is given, made from a table of edges.
CONTAINERS = {
    "table": lambda edges: edges,
    "directed matrix": lambda edges: adjacency(edges)[::-1],
    "symmetric matrix": adjacency,
    "networkx": lambda edges: nx.from_pandas_edgelist(edges, edge_attr=True),
}


class Conversion:
    params = [sizes(1000, 100_000, quick=200), several(DEGREES), list(CONTAINERS)]
    param_names = ["nodes", "degrees", "container"]
    timeout = 300

    def setup(self, n, degrees, container):
        self.data = CONTAINERS[container](edge_table(n, degrees))

    def time_as_graph(self, n, degrees, container):
        kp.as_graph(self.data)

    peakmem_as_graph = time_as_graph


if __name__ == "__main__":
    compare_with_pandas(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
