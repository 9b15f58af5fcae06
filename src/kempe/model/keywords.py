"""The model's keywords, declared and documented once for every function that takes them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from kempe.errors import InputError
from kempe.model.factors import Couplings, EdgeValues, Weights

# A value for each vertex: {vertex: value}, or the name of an attribute.
Column = Mapping[Any, Any] | str


@dataclass(frozen=True)
class Rule:
    """Among these vertices, the load of each of these colors lies between two bounds.

    A color's load is its number of vertices, or with the keyword `loads` the sum of theirs.

    Parameters
    ----------
    vertices : iterable
        The vertices' names.
    low : number, default 0
        The least load.
    high : number, optional
        The most load. By default there is no limit.
    colors : iterable, optional
        The colors that the bounds hold for. By default, all.
    pooled : bool, default False
        If True, the bounds hold for the total of these colors, and not for each.

    Examples
    --------
    >>> import kempe
    >>> one_early = kempe.Rule([0, 1, 2], 1, 1, colors=["Mon", "Tue"], pooled=True)
    >>> kempe.count(kempe.generators.empty(3), ["Mon", "Tue", "Fri"], rules=[one_early]).value
    6
    """

    vertices: Iterable[Hashable]
    low: float = 0
    high: float | None = None
    colors: Iterable[Hashable] | None = None
    pooled: bool = False

    def __post_init__(self) -> None:
        # An iterator could be read only once.
        for name in ("vertices", "colors") if self.colors is not None else ("vertices",):
            given = getattr(self, name)
            if isinstance(given, str | bytes | dict) or not isinstance(given, Iterable):
                raise InputError(f"a Rule needs a list of {name}, not {given!r}")
            object.__setattr__(self, name, tuple(given))
        if self.pooled not in (True, False):
            raise InputError(f"pooled must be True or False, not {self.pooled!r}")


class Model(TypedDict, total=False):
    """The keywords that state a problem, for every function with ``**model``. All hold at once.

    An assignment of colors that keeps the lists and the rules has a chance in proportion to the
    product of its vertices' weights, times exp(−beta · J) for each edge whose ends share a color.
    By default, that is the uniform law on the proper colorings.

    In place of ``{vertex: ...}``, a keyword takes the name of one of `Graph.attributes`. An empty
    cell then sets no rule. `Chain` takes no rule but `quotas`.

    Attributes
    ----------
    lists : mapping or str
        ``{vertex: colors that it may take}``. Other vertices may take any.
    fixed : mapping or str
        ``{vertex: its color}``.
    fixed_may_touch : bool
        If True, fixed vertices of one color may be neighbors, as controls on a plate often are.
    reserve_fixed : bool
        If True, no other vertex takes a fixed vertex's color. `balance`, and a quota for every
        color such as ``"equal"``, then hold for the other vertices and colors.
    forbidden : mapping or str
        ``{vertex: colors that it may not take}``.
    weights : mapping or array_like
        ``{color: w}``, ``{vertex: {color: w}}`` or an (n, q) array. w ≥ 0, and 1 where not given.
    beta : float
        The inverse temperature, at least 0. The default, infinity, forbids every clash.
    couplings : mapping or str
        ``{(u, v): J}``, or the name of an edge attribute or of a data frame's column. J ≥ 0, and 1
        where not given. Infinity keeps an edge hard at any beta, and 0 removes it.
    quotas : str, number, tuple or mapping
        How many vertices each color gets: ``"equal"`` (they differ by at most one), ``{color: k}``
        or ``{color: (low, high)}``, or one k or ``(low, high)`` for every color. None leaves a
        bound open, and colors that are not named are free.
    loads : mapping or str
        ``{vertex: number}``, at least 0, and 1 where not given. `quotas` and `rules` then bound the
        sum of the loads of each color's vertices.
    together : mapping, str or list of those
        Vertices with the same value take one color. A hard edge between two of them leaves no
        coloring; on a map, such borders are dropped.
    apart : mapping, str or list of those
        Vertices with the same value all take different colors.
    balance : mapping, str or list of those
        The vertices with each value are spread over the colors, in proportion to exact quotas or
        else evenly: each color gets its share, rounded down or up. ``"age:4"`` cuts the numbers of
        the attribute "age" into four bands of equal size.
    slack : number or str
        Widens ``quotas="equal"`` and `balance` on both sides: by an amount, such as 1, or by a
        percentage of the share, such as ``"2%"``.
    max_run : int
        In the order of the vertices, at most so many in a row share a color.
    gap : int, mapping or str
        Neighbors' colors lie at least so far apart in the palette. It is one number for every edge,
        ``{(u, v): k}``, or the name of an edge attribute. An edge with a gap is hard at any beta.
    rules : list of Rule
        Bounds on the colors' loads among any vertices.
    """

    lists: Column | None
    fixed: Column | None
    fixed_may_touch: bool
    reserve_fixed: bool
    forbidden: Column | None
    weights: Weights
    beta: float | None
    couplings: Couplings
    quotas: str | float | tuple[float | None, float | None] | Mapping[Any, Any] | None
    loads: Column | None
    together: Column | Sequence[Column] | None
    apart: Column | Sequence[Column] | None
    balance: Column | Sequence[Column] | None
    slack: float | str | None
    max_run: int | None
    gap: int | Mapping[Any, Any] | EdgeValues | str | None
    rules: Sequence[Rule] | None
