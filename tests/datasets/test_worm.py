import pandas as pd

import kronplex as kp
from kronplex.datasets.worm import CELEGANS


def test_each_age_is_its_own_rows_of_the_table():
    table = pd.read_csv(CELEGANS.with_name("celegans_ages.csv.gz"))
    table = table[table["pre"] != table["post"]]
    graphs = kp.datasets.celegans_ages()
    assert len(graphs) == 8
    for graph, (_, rows) in zip(graphs, table.groupby("animal"), strict=True):
        sources, targets, weights = graph.edges()
        edges = zip(graph.nodes[sources], graph.nodes[targets], weights, strict=True)
        assert graph.directed
        assert set(edges) == set(rows.drop(columns="animal").itertuples(index=False, name=None))
        assert set(graph.nodes) == {*rows["pre"], *rows["post"]}


def test_the_ages_name_their_neurons_and_muscles_as_the_types_do():
    typed = kp.datasets.celegans_types().index
    names = {name for graph in kp.datasets.celegans_ages() for name in graph.nodes}
    untyped = names.difference(typed)
    assert {name for name in untyped if not name.startswith(("CEPsh", "GLR"))} <= {"CANR", "excgl"}
    assert {"dBWML1", "vBWMR8"} <= names
