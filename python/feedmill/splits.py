"""The names and sizes of splits, and expressions that choose rows from them."""

import copy
import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

__all__ = [
    "NamedSplit",
    "NamedSplitAll",
    "ReadInstruction",
    "Split",
    "SplitBase",
    "SplitDict",
    "SplitInfo",
    "SubSplitInfo",
]

_NAME = r"\w+(?:\.\w+)*"
_BOUND = r"(?:(-?[\d_]+)(%)?)?"
_TERM = rf"({_NAME})(?:\[{_BOUND}:{_BOUND}\])?(?:\(([^)]*)\))?"


class SplitBase:
    """The base of the classes that name a split."""


class NamedSplit(SplitBase):
    """A split's name, or an expression over names. Equal to the same string."""

    def __init__(self, name: str) -> None:
        for term in name.split("+"):
            if not re.fullmatch(_NAME, term.partition("[")[0].strip()):
                raise ValueError(
                    f"a split's name is made of letters, digits, '_' and '.', unlike {name!r}"
                )
        self._name = name

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"NamedSplit({self._name!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NamedSplit | str) and self._name == str(other)

    def __lt__(self, other: "NamedSplit | str") -> bool:
        return self._name < str(other)

    def __hash__(self) -> int:
        return hash(self._name)

    def __add__(self, other: "NamedSplit | str") -> "NamedSplit":
        return NamedSplit(f"{self}+{other}")


class NamedSplitAll(NamedSplit):
    """All splits, one after another."""

    def __init__(self) -> None:
        super().__init__("all")

    def __repr__(self) -> str:
        return "NamedSplitAll()"


def _named(name: object) -> NamedSplit:
    return NamedSplitAll() if str(name) == "all" else NamedSplit(str(name))


class Split:
    """The usual names. `Split(name)` gives a `NamedSplit`."""

    TRAIN: ClassVar = NamedSplit("train")
    TEST: ClassVar = NamedSplit("test")
    VALIDATION: ClassVar = NamedSplit("validation")
    ALL: ClassVar = NamedSplitAll()

    def __new__(cls, name: str) -> NamedSplit:  # type: ignore[misc]
        return _named(name)


class RowRange(NamedTuple):
    splitname: str
    from_: int
    to: int


class _Term(NamedTuple):
    name: str
    start: int | None
    stop: int | None
    rounding: str | None  # None if the bounds count rows.

    def __str__(self) -> str:
        if self.start is None and self.stop is None:
            return self.name
        unit = "%" if self.rounding else ""
        start, stop = ("" if at is None else f"{at}{unit}" for at in (self.start, self.stop))
        rounding = "" if self.rounding in (None, "closest") else f"({self.rounding})"
        return f"{self.name}[{start}:{stop}]{rounding}"

    def locate(self, sizes: Mapping[str, int]) -> RowRange:
        if self.name not in sizes:
            raise ValueError(f'Unknown split "{self.name}"; the splits are {list(sizes)}')
        size = sizes[self.name]
        rows = range(size)[self._row(self.start, size) : self._row(self.stop, size)]
        return RowRange(self.name, rows.start, rows.stop)

    def _row(self, bound: int | None, size: int) -> int | None:
        if bound is None or self.rounding is None:
            return bound
        if self.rounding == "closest":
            return round(bound * size / 100)
        if size < 100:
            raise ValueError(f"{self} is always empty, since the split has under 100 rows")
        return bound * (size // 100)


class ReadInstruction:
    """A choice of rows from splits, such as `train[:10%]+test`. Instructions add up with `+`.

    Args:
        split_name: The split to read.
        rounding: How a percentage becomes a row: "closest", or "pct1_dropremainder", under which
            every percent has the same number of rows.
        from_: The first row or percentage. A negative one counts from the end.
        to: Where to stop.
        unit: "abs" for rows, or "%".
    """

    def __init__(
        self,
        split_name: str | NamedSplit,
        rounding: str | None = None,
        from_: int | None = None,
        to: int | None = None,
        unit: str | None = None,
    ) -> None:
        if unit not in (None, "abs", "%"):
            raise ValueError(f"unit must be 'abs' or '%', not {unit!r}")
        if rounding not in (None, "closest", "pct1_dropremainder"):
            raise ValueError(f"rounding must be 'closest' or 'pct1_dropremainder': {rounding!r}")
        if unit == "%":
            if max(abs(from_ or 0), abs(to or 0)) > 100:
                raise ValueError("a percentage must be from -100 to 100")
            rounding = rounding or "closest"
        elif rounding is not None:
            raise ValueError("rounding applies only to percentages")
        self._terms = [_Term(str(split_name), from_, to, rounding)]

    @classmethod
    def from_spec(cls, spec: object) -> Self:
        """Parse an expression such as `train[:5%]+test[-10:]`."""
        if str(spec).isalnum():  # The usual case, which need not wait for a pattern to compile.
            return cls(str(spec))
        parts = []
        for term in str(spec).split("+"):
            match = re.fullmatch(_TERM, term.strip())
            if match is None:
                raise ValueError(f"cannot read the split {term!r}; write it like 'train[10:20]'")
            name, start, start_unit, stop, stop_unit, rounding = match.groups()
            first, end = (int(bound) if bound else None for bound in (start, stop))
            parts.append(cls(name, rounding, first, end, start_unit or stop_unit))
        return sum(parts[1:], parts[0])

    def to_spec(self) -> str:
        return "+".join(map(str, self._terms))

    def to_absolute(self, name2len: Mapping[str, int]) -> list[RowRange]:
        """The chosen rows, given the size of each split."""
        return [term.locate(name2len) for term in self._terms]

    def __add__(self, other: "ReadInstruction") -> Self:
        if not isinstance(other, ReadInstruction):
            return NotImplemented
        total = copy.copy(self)
        total._terms = self._terms + other._terms
        if len({term.rounding for term in total._terms} - {None}) > 1:
            raise ValueError("percentages that are added must have one kind of rounding")
        return total

    def __str__(self) -> str:
        return self.to_spec()

    def __repr__(self) -> str:
        return f"ReadInstruction({self.to_spec()!r})"


def _repr_of_set_fields(record: Any) -> str:
    fields = ", ".join(f"{name}={value!r}" for name, value in vars(record).items() if value)
    return f"{type(record).__name__}({fields})"


@dataclasses.dataclass(repr=False)
class SplitInfo:
    """The size of a split."""

    name: str = ""
    num_bytes: int = 0
    num_examples: int = 0
    shard_lengths: list[int] | None = None
    original_shard_lengths: list[int] | None = None
    dataset_name: str | None = None

    __repr__ = _repr_of_set_fields


class SubSplitInfo(NamedTuple):
    """The size of what a split expression chooses."""

    num_examples: int


class SplitDict(dict[str, SplitInfo]):
    """The `SplitInfo` of each split. An expression as the key gives a `SubSplitInfo`."""

    def __init__(self, *args: Any, dataset_name: str | None = None, **kwargs: SplitInfo) -> None:
        super().__init__(*args, **kwargs)
        self.dataset_name = dataset_name

    def __missing__(self, key: object) -> SubSplitInfo:
        sizes = {name: split.num_examples for name, split in self.items()}
        ranges = ReadInstruction.from_spec(key).to_absolute(sizes)
        return SubSplitInfo(sum(len(range(rows.from_, rows.to)) for rows in ranges))

    def __setitem__(self, key: str, value: SplitInfo) -> None:
        if key != value.name:
            raise ValueError(f"the split {value.name!r} cannot be stored under {key!r}")
        super().__setitem__(key, value)

    def add(self, split_info: SplitInfo) -> None:
        if split_info.name in self:
            raise ValueError(f"there is already a split {split_info.name!r}")
        split_info.dataset_name = self.dataset_name
        self[split_info.name] = split_info

    @property
    def total_num_examples(self) -> int:
        return sum(split.num_examples for split in self.values())

    @classmethod
    def from_split_dict(
        cls, split_infos: Iterable[Any] | Mapping[str, Any], dataset_name: str | None = None
    ) -> Self:
        """From `SplitInfo` objects or their fields, in a list or by name."""
        entries = split_infos.values() if isinstance(split_infos, Mapping) else split_infos
        infos: list[Any] = [
            SplitInfo(**entry) if isinstance(entry, Mapping) else entry for entry in entries
        ]
        splits = cls(dataset_name=dataset_name or (infos[0].dataset_name if infos else None))
        for info in infos:
            splits.add(info)
        return splits

    def to_split_dict(self) -> list[SplitInfo]:
        return copy.deepcopy(list(self.values()))

    def copy(self) -> Self:
        return self.from_split_dict(self.to_split_dict(), self.dataset_name)
