"""The serial steps between the many-level sweep's phases."""

from kronplex._lanes import LANES, load, spread, store
from kronplex._parallel import jit_lean
from kronplex._types import Array
from kronplex.wmgm.em.kernels.level_sweep import LevelState, LevelWork
from kronplex.wmgm.em.kernels.structs import ModelArrays
from kronplex.wmgm.em.kernels.sums import add_to_table


@jit_lean
def fill_tables(model: ModelArrays, absent: Array, n_sides: int, places: Array, out: Array) -> None:
    """Lay out log(1 − P) by (field, class of the other node, place on the grid)."""
    out[:] = 0
    for side in range(n_sides):
        add_to_table(model, absent, side, places, out[side % len(out)])


@jit_lean
def begin_phase(phase: int, tables: Array, places: Array, state: LevelState, step: float) -> None:
    """Move the phase's fields by `step` of the way to those of the present class sizes."""
    for number in range(state.fields.shape[1] * len(tables)):
        view, side = divmod(number, len(tables))
        field, sizes = state.fields[phase, view, side], state.sizes[:, view, len(tables) - 1 - side]
        for at in range(len(field)):
            field[at] *= 1 - step
        for h in range(len(places)):
            size = 0.0
            for other_phase in range(len(sizes)):
                size += sizes[other_phase, places[h]]
            share = spread(step * size)
            for at in range(0, len(field), LANES):
                store(field, (at,), load(field, (at,)) + share * load(tables, (side, h, at)))


@jit_lean
def publish_phase(phase: int, state: LevelState, work: LevelWork) -> None:
    """Let the next phases see this one's new marginals and sizes."""
    n_slots, n_views, n_fields, n_places = work.recent_sizes.shape
    for node in range(work.bounds[phase * n_slots], work.bounds[(phase + 1) * n_slots]):
        for column in range(0, work.fresh.shape[1], LANES):
            store(state.marginals, (node, column), load(work.fresh, (node, column)))
    for number in range(n_views * n_fields):
        view, side = divmod(number, n_fields)
        for at in range(n_places):
            size = 0.0
            for slot in range(n_slots):
                size += work.recent_sizes[slot, view, side, at]
                work.recent_sizes[slot, view, side, at] = 0.0
            state.sizes[phase, view, side, at] = size
