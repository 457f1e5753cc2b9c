"""A graph and a form of model, laid out for the kernels."""

from dataclasses import dataclass, replace

import numpy as np

from kronplex._parallel import row_blocks
from kronplex._types import Array
from kronplex.graph.core import Graph
from kronplex.wmgm import kronecker
from kronplex.wmgm.kernels import newton
from kronplex.wmgm.kernels.likelihood import SMALLEST_SHARE
from kronplex.wmgm.kernels.structs import (
    BINARY,
    EDGE_LAW,
    EDGES,
    GEOMETRIC,
    HURDLE,
    UNOBSERVED,
    WEIGHT,
    WEIGHT_LAW,
    Form,
    Network,
    Parameters,
)
from kronplex.wmgm.model import LIKELIHOODS, Model
from kronplex.wmgm.network import lay_out

MAX_MEMBERSHIPS = 2**30  # nodes × classes, at 4 bytes each


@dataclass(frozen=True, eq=False)
class Variant:
    """A kind of model, at any number of levels, and what is held fixed in it."""

    base: int
    likelihood: str
    degree_corrected: bool = False
    spurious: bool = False
    lengths: Array | None = None
    probabilities: Array | None = None

    def form(self, levels: int, directed: bool) -> Form:
        return Form(
            LIKELIHOODS.index(self.likelihood),
            self.degree_corrected,
            self.spurious,
            self.lengths is None,
            self.probabilities is None,
            kronecker.cells(self.base, directed),
            kronecker.digits(self.base, levels).astype(np.int32),
            *kronecker.signatures(self.base, levels, directed),
        )


@dataclass(frozen=True, eq=False)
class Problem:
    """What stays the same throughout a search."""

    graph: Graph
    variant: Variant
    network: Network
    form: Form
    density: float
    mean_category: float

    @classmethod
    def of(cls, graph: Graph, variant: Variant, levels: int) -> "Problem":
        """Lay out a graph whose weights are categories, and which has no masked nodes."""
        network = lay_out(graph, variant.degree_corrected)
        form = variant.form(levels, graph.directed)
        density = graph.n_edges / max(graph.n_pairs, 1)
        mean_category = graph.total_weight / max(graph.n_edges, 1)
        return cls(graph, variant, network, form, density, mean_category)

    @property
    def n_nodes(self) -> int:
        return self.graph.n_nodes

    @property
    def n_entries(self) -> int:
        """The entries that a sweep visits, on all sides."""
        return len(self.network.sides[0].indices) * self.network.n_sides

    @property
    def directed(self) -> bool:
        return self.graph.directed

    @property
    def base(self) -> int:
        return len(self.form.cells)

    @property
    def levels(self) -> int:
        return int(self.form.digits.shape[1])

    @property
    def n_classes(self) -> int:
        return len(self.form.digits)

    @property
    def edge_statistics(self) -> list[int]:
        """The statistics of listed pairs that the likelihood depends on."""
        weighted = self.form.likelihood != BINARY
        # The plain geometric likelihood is linear in the weight alone.
        counted = self.form.likelihood != GEOMETRIC or self.form.spurious
        return [
            *[EDGES] * counted,
            *[WEIGHT] * weighted,
            *[UNOBSERVED] * (self.graph.unobserved is not None),
        ]

    @property
    def n_parameters(self) -> int:
        """The free numbers of the model, counting those of degree correction."""
        form, n_cells = self.form, int(self.form.cells.max()) + 1
        cells = n_cells * (form.free_probabilities + (form.likelihood == HURDLE))
        degrees = form.degree_corrected * self.n_nodes * self.network.n_sides
        return (self.base - 1) * form.free_lengths + cells + form.spurious + degrees

    def resized(self, base: int, levels: int) -> "Problem":
        """The same graph and likelihood, with another M and K. Another M frees what was fixed."""
        variant = self.variant
        if base != self.base:
            variant = replace(variant, base=base, lengths=None, probabilities=None)
        return replace(self, variant=variant, form=variant.form(levels, self.directed))

    def blocks(self, n_blocks: int, node_cost: float) -> Array:
        """Bounds of node ranges of equal work, where a node costs `node_cost` entries."""
        outgoing, incoming = self.network.sides
        work = (outgoing.indptr + incoming.indptr) * self.network.n_sides / 2
        return row_blocks(work, n_blocks, node_cost)

    def parameters(
        self, lengths: Array, probabilities: Array, weight_ratios: Array, false_rate: float
    ) -> Parameters:
        """Pack generators for the kernels, within their range. What is fixed takes precedence."""
        lengths = lengths if self.variant.lengths is None else self.variant.lengths
        if self.variant.probabilities is not None:
            probabilities = self.variant.probabilities
        log_cells = np.empty((2, self.form.cells.max() + 1))
        for law, generator in ((EDGE_LAW, probabilities), (WEIGHT_LAW, weight_ratios)):
            as_rate = self.form.degree_corrected and law == EDGE_LAW
            limits = np.exp([newton.LOWEST, newton.HIGHEST_RATE if as_rate else newton.HIGHEST])
            log_cells[law, self.form.cells] = np.log(np.clip(generator, *limits))
        rate = np.array([max(false_rate, SMALLEST_SHARE) * self.form.spurious], dtype=np.float64)
        return Parameters(np.maximum(lengths, SMALLEST_SHARE), log_cells, rate)

    def parameters_of(self, model: Model) -> Parameters:
        ratios = model.probabilities if model.weight_ratios is None else model.weight_ratios
        probabilities = model.probabilities * self.scale_of(model)
        return self.parameters(model.lengths, probabilities, ratios, model.false_edge_rate)

    def scale_of(self, model: Model) -> float:
        """With degree correction, the factor of the generator that a model's propensities hold."""
        if not self.form.degree_corrected:
            return 1.0
        mean = 1 if model.propensities is None else model.propensities.mean()
        return float((mean / self.network.propensities.mean(dtype=np.float64)) ** (2 / self.levels))

    def generators(self, parameters: Parameters) -> Array:
        """(2, M, M): the generators of edges and of weights."""
        generators: Array = np.exp(parameters.log_cells[:, self.form.cells])
        return generators

    def model(self, parameters: Parameters) -> Model:
        """Unpack parameters. The bins are not known here."""
        probabilities, ratios = self.generators(parameters)
        likelihood, propensities = LIKELIHOODS[self.form.likelihood], None
        if self.form.degree_corrected:  # the propensities take the scale, so that p stays within 1
            scale = probabilities.max()
            propensities = self.network.propensities * scale ** (self.levels / 2)
            probabilities = probabilities / scale
        lengths = parameters.lengths / parameters.lengths.sum()
        return Model(
            lengths if self.variant.lengths is None else self.variant.lengths,
            probabilities if self.variant.probabilities is None else self.variant.probabilities,
            self.levels,
            likelihood=likelihood,
            directed=self.directed,
            weight_ratios=ratios if likelihood == "hurdle" else None,
            false_edge_rate=parameters.false_rate[0],
            propensities=propensities,
        )


def copy(parameters: Parameters) -> Parameters:
    return Parameters(*(array.copy() for array in parameters))
