"""The types of columns."""

from feedmill.features.class_label import ClassLabel
from feedmill.features.media import (
    Audio,
    BioSequence,
    BioStructure,
    Image,
    Mesh,
    Nifti,
    Pdf,
    Video,
)
from feedmill.features.nested import (
    Array2D,
    Array3D,
    Array4D,
    Array5D,
    LargeList,
    List,
    Sequence,
    Translation,
    TranslationVariableLanguages,
)
from feedmill.features.schema import Features
from feedmill.features.values import ArrowType, Json, Value

__all__ = [
    "Array2D",
    "Array3D",
    "Array4D",
    "Array5D",
    "ArrowType",
    "Audio",
    "BioSequence",
    "BioStructure",
    "ClassLabel",
    "Features",
    "Image",
    "Json",
    "LargeList",
    "List",
    "Mesh",
    "Nifti",
    "Pdf",
    "Sequence",
    "Translation",
    "TranslationVariableLanguages",
    "Value",
    "Video",
]
