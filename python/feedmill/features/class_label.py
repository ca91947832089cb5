import os
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from feedmill.features.description import REQUIRED, Feature


class ClassLabel(Feature):
    """Integer labels that stand for named classes; -1 stands for none.

    Give `names`, a `names_file` with one name a line, or just `num_classes`.
    """

    _defaults: ClassVar = {"names": REQUIRED}
    dtype: ClassVar = "int64"

    def __init__(
        self,
        num_classes: int | None = None,
        names: Sequence[Any] | None = None,
        names_file: str | os.PathLike[str] | None = None,
        id: str | None = None,
    ) -> None:
        if names_file is not None:
            if names is not None:
                raise ValueError("give either names or names_file, not both")
            with open(names_file, encoding="utf-8") as lines:
                names = [name for line in lines if (name := line.strip())]
        elif names is None:
            if num_classes is None:
                raise ValueError("a ClassLabel needs num_classes, names or names_file")
            names = [str(label) for label in range(num_classes)]
        if not isinstance(names, Sequence):
            raise TypeError(f"names must be a list, not {type(names).__name__}")
        if num_classes is not None and num_classes != len(names):
            raise ValueError(f"num_classes is {num_classes}, but there are {len(names)} names")
        self.names = list(names)
        self.num_classes = len(names)
        self.names_file = names_file
        self.id = id
        self._int2str = [str(name) for name in names]
        self._str2int = {name: label for label, name in enumerate(self._int2str)}
        if len(self._str2int) != len(names):
            raise ValueError("each class needs a name of its own, but one appears twice")

    def str2int(self, values: str | Iterable[Any]) -> Any:
        """The label of a name, or a list of those of several."""
        if isinstance(values, str):
            return self._label(values)
        if not isinstance(values, Iterable):
            raise ValueError(f"expected a name or several, not {values!r}")
        return [self._label(str(name)) for name in values]

    def int2str(self, values: int | Iterable[Any]) -> Any:
        """The name of a label, or a list of those of several."""
        if getattr(values, "ndim", None) == 0 or isinstance(values, int):
            return self._name(values)
        if not isinstance(values, Iterable):
            raise ValueError(f"expected a label or several, not {values!r}")
        return [self._name(label) for label in values]

    def encode_example(self, example_data: Any) -> Any:
        label = self._label(example_data) if isinstance(example_data, str) else example_data
        self._check(label, lowest=-1)
        return label

    def _check(self, label: Any, lowest: int) -> None:
        if not lowest <= label < self.num_classes:
            raise ValueError(f"the label {label} is out of range for {self.num_classes} classes")

    def _name(self, label: Any) -> str:
        self._check(label, lowest=0)
        return self._int2str[int(label)]

    def _label(self, name: str) -> int:
        bare = name.strip()
        label = self._str2int.get(name, self._str2int.get(bare))
        if label is None and bare.removeprefix("-").isdecimal():
            label = int(bare)
        if label is None or not -1 <= label < self.num_classes:
            raise ValueError(f"{name!r} is not the name of a class")
        return label
