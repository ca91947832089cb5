"""What is known about a dataset besides its rows."""

import copy
import dataclasses
import functools
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

from feedmill import _paths
from feedmill.features import Features
from feedmill.splits import SplitDict, _repr_of_set_fields

__all__ = ["DatasetInfo", "Version"]

_INFO_FILE = "dataset_info.json"
_TEXTS = ("description", "citation", "homepage", "license")


def _known_fields(record_type: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in record_type.__dataclass_fields__ if name in values}


def _plain(value: Any) -> Any:
    """A value as JSON holds it. Unset fields are left out, for readers that do not know them."""
    if isinstance(value, Features):
        return json.loads(value._to_json())
    if dataclasses.is_dataclass(value):
        return {name: _plain(field) for name, field in vars(value).items() if field is not None}
    if isinstance(value, dict):
        return {str(key): _plain(entry) for key, entry in value.items()}
    return value


@functools.total_ordering
@dataclasses.dataclass(eq=False, repr=False)
class Version:
    """A version of the form MAJOR.MINOR.PATCH. Compares with strings too."""

    version_str: str
    description: str | None = None
    major: int = 0
    minor: int = 0
    patch: int = 0

    def __post_init__(self) -> None:
        if [part.isdecimal() for part in self.version_str.split(".")] != [True] * 3:
            raise ValueError(f"a version is three numbers, as in 1.0.2, not {self.version_str!r}")
        self.major, self.minor, self.patch = map(int, self.version_str.split("."))

    @classmethod
    def from_dict(cls, dic: Mapping[str, Any]) -> Self:
        return cls(**_known_fields(cls, dic))

    @property
    def tuple(self) -> tuple[int, int, int]:
        return self.major, self.minor, self.patch

    def __repr__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version | str) and str(self) == str(other)

    def __lt__(self, other: "Version | str") -> bool:
        if not isinstance(other, Version | str):
            return NotImplemented
        return self.tuple < Version(str(other)).tuple

    def __hash__(self) -> int:
        return hash(str(self))


@dataclasses.dataclass
class SupervisedKeysData:
    """The columns that are a model's input and its target."""

    input: str = ""
    output: str = ""


@dataclasses.dataclass(repr=False)
class DatasetInfo:
    """A dataset's description, features and source: the content of `dataset_info.json`."""

    description: str = ""
    citation: str = ""
    homepage: str = ""
    license: str = ""
    features: Features | None = None
    post_processed: Any = None
    supervised_keys: Any = None
    builder_name: str | None = None
    dataset_name: str | None = None
    config_name: str | None = None
    version: Version | str | None = None
    splits: SplitDict | None = None
    download_checksums: dict[str, Any] | None = None
    download_size: int | None = None
    post_processing_size: int | None = None
    dataset_size: int | None = None
    size_in_bytes: int | None = None

    __repr__ = _repr_of_set_fields

    def __post_init__(self) -> None:
        if not isinstance(self.features, Features | None):
            self.features = Features.from_dict(self.features)
        if not isinstance(self.splits, SplitDict | None):
            self.splits = SplitDict.from_split_dict(self.splits)
        if isinstance(self.version, str):
            self.version = Version(self.version)
        elif isinstance(self.version, Mapping):
            self.version = Version.from_dict(self.version)
        if isinstance(self.supervised_keys, Mapping):
            self.supervised_keys = SupervisedKeysData(**self.supervised_keys)
        elif isinstance(self.supervised_keys, list | tuple):
            self.supervised_keys = SupervisedKeysData(*self.supervised_keys)

    @classmethod
    def from_dict(cls, dataset_info_dict: Mapping[str, Any]) -> Self:
        """From the parsed JSON. Unknown keys are passed over."""
        return cls(**_known_fields(cls, dataset_info_dict))

    @classmethod
    def from_directory(
        cls, dataset_info_dir: _paths.StrPath, storage_options: dict[str, Any] | None = None
    ) -> Self:
        """Read the `dataset_info.json` of a folder."""
        with open(os.path.join(_paths.local(dataset_info_dir), _INFO_FILE), "rb") as file:
            return cls.from_dict(json.load(file))

    @classmethod
    def from_merge(cls, dataset_infos: "Iterable[DatasetInfo | None]") -> "DatasetInfo":
        """The info of datasets that are joined: their own if they agree, else all their texts."""
        infos = [info for info in dataset_infos if info is not None]
        if infos and all(info == infos[0] for info in infos):
            return infos[0].copy()
        texts = {name: dict.fromkeys(getattr(info, name) for info in infos) for name in _TEXTS}
        return cls.from_dict({name: "\n\n".join(parts).strip() for name, parts in texts.items()})

    def write_to_directory(
        self,
        dataset_info_dir: _paths.StrPath,
        pretty_print: bool = False,
        storage_options: dict[str, Any] | None = None,
    ) -> None:
        """Write `dataset_info.json` to a folder, and `LICENSE` if there is a licence."""
        files = {_INFO_FILE: json.dumps(_plain(self), indent=4 if pretty_print else None)}
        if self.license:
            files["LICENSE"] = self.license
        for name, text in files.items():
            with _paths.open_output(os.path.join(_paths.local(dataset_info_dir), name)) as file:
                file.write(text.encode())

    def update(self, other_dataset_info: "DatasetInfo", ignore_none: bool = True) -> None:
        """Take over another's fields."""
        for name, value in vars(other_dataset_info).items():
            if value is not None or not ignore_none:
                setattr(self, name, copy.deepcopy(value))

    def copy(self) -> Self:
        return copy.deepcopy(self)
