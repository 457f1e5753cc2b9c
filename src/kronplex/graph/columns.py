"""Which columns of a table hold the ends, weights and layers of edges, or the ids of nodes."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.direction import ASK_DIRECTION

Name = str | int | None
"""A column as a user gives it: by name, by number from 1, or not at all."""

_ID = "(?:pt)?(?:root|body|node|neuron|cell|skeleton)?(?:id|name|idx|index)?"
_KIND = "(?:node|neuron|cell|vertex|gene|protein|user|bin|id|name)"
# Patterns for the names of the two ends, as `plain` spells them, from the surest to the least sure.
_SYNAPTIC = (f"{_ID}pre(?:syn|synaptic)?{_ID}", f"{_ID}post(?:syn|synaptic)?{_ID}")
_ENDS = (
    _SYNAPTIC,
    (
        f"{_ID}(?:source|src|from|sender|origin){_ID}",
        f"{_ID}(?:target|tgt|dst|dest|to|receiver|destination){_ID}",
    ),
    (f"{_KIND}[1aiu](?:id)?|[ui]", f"{_KIND}[2bjv](?:id)?|[vj]"),
)
_LAYERS = (
    r"layers?(?:id|name|label)?",
    r"(?:edge|synapse|connection|interaction)?type|relation(?:ship)?",
)
_IDS = (
    r"(?:pt)?(?:root|body|node|neuron|cell|skeleton|vertex)?id|skid",
    r"node|neuron",
    r"(?:node|neuron|cell|gene)?name|cell|gene",
)
_WEIGHT = re.compile(
    r"w|(?:edge)?weights?|(?:syn|synapse)?counts?|(?:n|num)?(?:syn|synapses)|value|strength"
)
_NO_WEIGHT = re.compile(
    r"|unnamed\d+|index|key|.*id|layer|type|label|roi|region|neuropil|time|timestamp|date|year|day"
)
_NODE_WORDS = re.compile(
    "node|neuron|cell|vertex|gene|protein|synap|source|target|upstream|downstream|regulat"
    "|interactor|partner|column|^(?:tf|bait|prey|parent|child|ego|alter|citing|cited)$"
    "|^(?:name|person|actor|author|character|user|id|var)(?:\\d+|[abxy])$"
)
# A CAVE table has one row a synapse, and none of its measurements is a count.
_CAVE_SOURCE = "preptrootid"
_DIRECTIONS = {"directed", "undirected"}
_FAR = 4
NUMBER = re.compile(r"[-+]?(?:(?:\d[\d.,]*|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """The labels of an edge table's columns, and whether their names say that it is directed."""

    source: Hashable
    target: Hashable
    weight: Hashable | None
    directed: bool


def plain(name: object) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def usual_ends(names: Iterable[Hashable], *, sure: bool = False) -> tuple[Hashable, ...]:
    """The source and target among `names` if they have usual names, or else nothing.

    `sure` leaves out names such as `u` and `node1`, which could as well be ids.
    """
    spelled = [(name, plain(name)) for name in names]
    for patterns in _ENDS[:2] if sure else _ENDS:
        ends = [[name for name, text in spelled if re.fullmatch(end, text)] for end in patterns]
        if all(ends):
            # Ids win over names, which several nodes may share.
            return tuple(min(end, key=lambda name: "id" not in plain(name)) for end in ends)
    return ()


def usual_layer(frame: pd.DataFrame, *taken: Hashable | None) -> Hashable | None:
    """The column with a name like `layer` or `type`, other than those `taken` for another role."""
    names = [name for name in frame.columns if plain(name) not in map(plain, taken)]
    if len(frame.columns) < 3:
        return None
    if not (any(taken) or usual_ends(names)):
        del names[1]  # an end, whether the layer comes first or last
    for pattern in _LAYERS:
        found: list[Hashable] = [
            name
            for name in names
            if re.fullmatch(pattern, plain(name)) and not _is_gephis(frame[name])
        ]
        # Columns `layer` and `layer_name` are as good as each other, but not `type` and `relation`.
        if len(found) == 1 or (found and pattern == _LAYERS[0]):
            return found[0]
    return None


def begins_with_layer(frame: pd.DataFrame) -> bool | None:
    """Whether unnamed columns are `layer u v …` and not `u v weight …`. None if either may be."""
    first, second, third = ({str(cell) for cell in frame.iloc[:, i].unique()} for i in range(3))
    if not any(map(NUMBER.fullmatch, third)):
        return True if not first & second else None
    if _are_ends(second, third, first):
        return True
    named = bool(first & second) and not any(map(NUMBER.fullmatch, second))
    return False if named or _are_ends(first, second, third) else None


def _are_ends(sources: set[str], targets: set[str], others: set[str]) -> bool:
    """Whether two columns are alike in their values, and have far more than a third column."""
    fewer, more = sorted(map(len, (sources, targets)))
    return _FAR * len(others) <= fewer and more <= _FAR * len(sources & targets)


def stated_direction(frame: pd.DataFrame) -> bool | None:
    """Whether a column `Type`, as Gephi writes it, says that the edges are directed."""
    types = [cells for name, cells in frame.items() if plain(name) == "type" and _is_gephis(cells)]
    stated = {str(cell).casefold() for cells in types for cell in cells.unique()} & _DIRECTIONS
    if stated == _DIRECTIONS:
        raise InputError(
            f"some edges are of the type directed and some undirected: {ASK_DIRECTION}"
        )
    return "directed" in stated if stated else None


def _is_gephis(types: pd.Series) -> bool:
    return any(str(cell).casefold() in _DIRECTIONS for cell in types.head(100))


def usual_id(names: Iterable[Hashable], ask: str) -> Hashable | None:
    """The column with the surest name for ids. A tie is refused, with the advice `ask`."""
    names = list(names)
    for pattern in _IDS:
        found = [name for name in names if re.fullmatch(pattern, plain(name))]
        if len(found) > 1:
            raise InputError(f"any of {_listed(found)} may hold the ids: {ask}")
        if found:
            return found[0]
    return None


def is_usual_id(name: object) -> bool:
    return re.fullmatch("|".join(_IDS), plain(name)) is not None


def is_unnamed(name: object) -> bool:
    """Whether a column had no name, like the row numbers that pandas and R write."""
    return re.fullmatch(r"unnamed\d+", plain(name)) is not None


def is_usual_weight(name: object) -> bool:
    return _WEIGHT.fullmatch(plain(name)) is not None


def speaks_of_nodes(name: object) -> bool:
    """Whether a name is like `Sending neuron` or `gene_x`."""
    return _NODE_WORDS.search(plain(name)) is not None


def refuse_repeated_names(names: Iterable[Hashable]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"more than one column is named {_listed(repeated)}")


def find_column(frame: pd.DataFrame, name: Hashable) -> Hashable:
    """The label that the user means by `name`, whatever its case."""
    for spell in (str, plain):
        found: list[Hashable] = [label for label in frame.columns if spell(label) == spell(name)]
        if len(found) == 1:
            return found[0]
    raise InputError(f"there is no column {name!r}: the columns are {_listed(frame.columns)}")


def matching_rows(frame: pd.DataFrame, conditions: Mapping[str, Any]) -> Array:
    """Which rows have, in each named column, its value or one of its values, compared as text."""
    kept = np.ones(len(frame), bool)
    for name, wanted in conditions.items():
        codes, distinct = pd.factorize(frame[find_column(frame, name)])
        spelled = [str(value) for value in distinct]
        asked = spelled_values(wanted)
        for value in asked:
            if value not in spelled:
                raise InputError(f"no {name} is {value!r}: the values are {_listed(spelled)}")
        kept &= np.isin(codes, [code for code, value in enumerate(spelled) if value in asked])
    return kept


def spelled_values(wanted: Any) -> list[str]:
    """One value, or several, as a list of text."""
    return [str(value) for value in ([wanted] if np.isscalar(wanted) else wanted)]


def find_ends(
    frame: pd.DataFrame, source: Hashable | None = None, target: Hashable | None = None
) -> tuple[Hashable, Hashable, bool]:
    """The source and target columns, and whether their names say that edges are directed."""
    refuse_repeated_names(frame.columns)
    named = [name for name in frame.columns if not is_unnamed(name)]
    if len(named) < 2:
        raise InputError("an edge table needs two columns, for the source and the target")
    usual = usual_ends(named)
    if not usual and (source is None or target is None):
        if len(named) > 3 or any(is_usual_weight(n) or plain(n) == "layer" for n in named[:2]):
            raise InputError(
                f"cannot tell which of the columns {_listed(named)} hold the ends of an edge: "
                "name them with source= and target= (--source and --target), or, if this is a "
                "matrix, give it the same ids in its first row and its first column"
            )
        usual = tuple(named)
    source = usual[0] if source is None else find_column(frame, source)
    target = usual[1] if target is None else find_column(frame, target)
    if source == target:
        raise InputError(f"column {source!r} cannot be both the source and the target")
    names = {plain(source), plain(target)}
    return source, target, all(any(re.fullmatch(end, n) for n in names) for end in _SYNAPTIC)


def find_columns(
    frame: pd.DataFrame,
    source: Hashable | None = None,
    target: Hashable | None = None,
    weight: Hashable | None = None,
) -> Columns:
    """Fill in the columns that the user has not named. `weight="none"` counts each row as 1."""
    source, target, directed = find_ends(frame, source, target)
    if weight is None:
        weight = _find_weight(frame, source, target)
    elif weight == "none" and weight not in frame.columns:
        weight = None
    elif (weight := find_column(frame, weight)) in (source, target):
        raise InputError(f"column {weight!r} cannot be both an end of the edge and its weight")
    return Columns(source, target, weight, directed)


def idle_columns(
    names: Sequence[str], source: Name, target: Name, weight: Name, others: Collection[Name]
) -> list[str]:
    """The columns of an edge table that play no part, if names alone settle which do.

    `others` are those that the user has named for anything else.
    """
    asked = {
        plain(name) for name in (source, target, weight, *others) if name not in (None, "none")
    }
    free = [name for name in names if plain(name) not in asked]
    is_cave = source is None and _CAVE_SOURCE in map(plain, usual_ends(names))
    knows_ends = usual_ends(names) or None not in (source, target)
    knows_weight = weight is not None or is_cave or any(map(is_usual_weight, free))
    # The refusal of an unknown name lists all the columns.
    if not (knows_ends and knows_weight and asked <= set(map(plain, names))):
        return []
    roles = "|".join([*chain(*_ENDS), *_LAYERS, _WEIGHT.pattern])
    return [name for name in free if not re.fullmatch(roles, plain(name))]


def _find_weight(frame: pd.DataFrame, source: Hashable, target: Hashable) -> Hashable | None:
    others: list[Hashable] = [name for name in frame.columns if name not in (source, target)]
    plausible = [name for name in others if is_usual_weight(name)]
    if not plausible and plain(source) != _CAVE_SOURCE:
        unnamed = all(str(name).isdigit() for name in frame.columns)
        plausible = [
            name
            for name in others
            if (not _NO_WEIGHT.fullmatch(plain(name)) and _has_numbers(frame[name]))
            or (unnamed and len(others) == 1)
        ]
    if len(plausible) > 1:
        raise InputError(
            f"any of the columns {_listed(plausible)} may be the weight: choose one with weight= "
            "(--weight), or 'none' to count each row as 1"
        )
    return plausible[0] if plausible else None


def _has_numbers(column: pd.Series) -> bool:
    sample = column.head(1000).dropna()
    numbers = sum(NUMBER.fullmatch(str(cell)) is not None for cell in sample)
    return numbers > 0 and 2 * numbers >= len(sample)


def _listed(names: Iterable[Hashable]) -> str:
    shown = [repr(name) for name in names]
    return ", ".join(shown[:12]) + (f" and {len(shown) - 12:,} more" if len(shown) > 12 else "")
