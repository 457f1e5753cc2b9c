"""Every format of a graph that kronplex reads or writes."""

from itertools import product
from pathlib import Path

import kronplex as kp

from . import writers
from .graphs import DEGREES, adjacency, contacts, edge_table
from .scratch import scratch
from .sizes import several, sizes


class _Reading:
    """A subclass has `formats`, which are writers by suffix, and a `setup_cache` of its own."""

    param_names = ["nodes", "degrees", "format"]
    timeout = 900
    table = staticmethod(edge_table)

    def path(self, *case):
        return Path(".".join(map(str, [type(self).__name__, *case])))

    def write_files(self):
        for network in product(*self.params[:-1]):
            table = self.table(*network)
            for suffix in filter(writers.available, self.formats):
                self.formats[suffix](table, self.path(*network, suffix))

    def setup(self, *case):
        writers.require(case[-1])

    def time_read(self, *case):
        kp.read_graph(self.path(*case))

    peakmem_read = time_read

    def track_misread_weight(self, *case):
        written = self.table(*case[:-1]).query("source != target")["weight"].sum()
        return abs(kp.read_graph(self.path(*case)).total_weight - written)


class Own(_Reading):
    """The formats that `write_graph` writes."""

    formats = writers.OWN
    params = [sizes(1000, 20_000, quick=200), several(DEGREES), list(formats)]

    def setup_cache(self):
        self.write_files()


class Foreign(_Reading):
    formats = writers.FOREIGN
    params = [sizes(1000, 20_000, quick=200), several(DEGREES), list(formats)]

    def setup_cache(self):
        self.write_files()


class Dense(_Reading):
    formats = writers.DENSE
    params = [sizes(500, 4000, quick=200), several(DEGREES), list(formats)]

    def setup_cache(self):
        self.write_files()


class ContactMaps(_Reading):
    """A Juicer dump (txt), HiC-Pro (matrix), cooler and Juicer's binary file."""

    formats = writers.CONTACTS
    params = [sizes(1000, 30_000, quick=200), list(formats)]
    param_names = ["bins", "format"]
    table = staticmethod(contacts)

    def setup_cache(self):
        self.write_files()


class Writing:
    params, param_names, timeout = Own.params, Own.param_names, 300

    def setup(self, n, degrees, suffix):
        writers.require(suffix)
        self.graph = kp.as_graph(adjacency(edge_table(n, degrees)))

    def time_write(self, n, degrees, suffix):
        with scratch(f"graph.{suffix}") as path:
            kp.write_graph(self.graph, path)

    peakmem_write = time_write
