"""The features of lists, arrays and translations. That of a struct is a plain dict."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from feedmill.features.description import REQUIRED, Feature, FeatureType
from feedmill.features.values import Value


class Sequence(Feature):
    """The old name of List. A Sequence of a dict of features is a dict of Lists."""

    _defaults: ClassVar = {"feature": REQUIRED, "length": -1}
    feature: FeatureType
    length: int

    def __new__(cls, feature: FeatureType = None, length: int = -1, id: str | None = None) -> Any:
        if cls is not Sequence:
            return super().__new__(cls)
        members = feature.values() if isinstance(feature, dict) else ()
        if all(isinstance(member, List) for member in members):
            return super().__new__(List)
        return {name: List(member, length, id) for name, member in feature.items()}


class List(Sequence):
    """Lists of `feature`, all of one `length` unless that is -1."""

    def __init__(self, feature: FeatureType, length: int = -1, id: str | None = None) -> None:
        self.feature = feature
        self.length = length
        self.id = id

    def __repr__(self) -> str:
        length = "" if self.length == -1 else f", length={self.length}"
        return f"List({self.feature}{length})"


class LargeList(Feature):
    """Lists of `feature` with 64-bit offsets."""

    _defaults: ClassVar = {"feature": REQUIRED}

    def __init__(self, feature: FeatureType, id: str | None = None) -> None:
        self.feature = feature
        self.id = id

    def __repr__(self) -> str:
        return f"LargeList({self.feature})"


class _Array(Feature):
    _defaults: ClassVar = {"shape": REQUIRED, "dtype": REQUIRED}

    def __init__(self, shape: Iterable[int | None], dtype: str, id: str | None = None) -> None:
        self.shape = tuple(shape)
        self.dtype = dtype
        self.id = id

    def encode_example(self, value: Any) -> Any:
        return value


class Array2D(_Array):
    """Matrices of one `shape`, whose first size may be None to vary."""


class Array3D(_Array):
    """As Array2D, with three axes."""


class Array4D(_Array):
    """As Array2D, with four axes."""


class Array5D(_Array):
    """As Array2D, with five axes."""


class Translation(Feature):
    """A dict with a text for each of the `languages`."""

    _defaults: ClassVar = {"languages": REQUIRED}
    dtype: ClassVar = "dict"

    def __init__(self, languages: Iterable[str], id: str | None = None) -> None:
        self.languages = list(languages)
        self.id = id

    def flatten(self) -> dict[str, FeatureType]:
        return {language: Value("string") for language in sorted(self.languages)}


class TranslationVariableLanguages(Feature):
    """Any number of texts in each language, stored as the lists `language` and `translation`."""

    _defaults: ClassVar = {"languages": None, "num_languages": None}
    dtype: ClassVar = "dict"

    def __init__(
        self,
        languages: Iterable[str] | None = None,
        num_languages: int | None = None,
        id: str | None = None,
    ) -> None:
        self.languages = sorted(set(languages or ())) or None
        self.num_languages = len(self.languages) if self.languages else None
        self.id = id

    def encode_example(self, translation_dict: Mapping[str, Any]) -> Mapping[str, Any]:
        if set(translation_dict) == {"language", "translation"}:
            return dict(translation_dict)
        if self.languages and (unknown := set(translation_dict).difference(self.languages)):
            raise ValueError(f"the languages {sorted(unknown)} are not among {self.languages}")
        pairs = sorted(
            (language, text)
            for language, texts in translation_dict.items()
            for text in ([texts] if isinstance(texts, str) else texts)
        )
        return {
            "language": tuple(language for language, _ in pairs),
            "translation": tuple(text for _, text in pairs),
        }

    def flatten(self) -> dict[str, FeatureType]:
        return {"language": List(Value("string")), "translation": List(Value("string"))}
