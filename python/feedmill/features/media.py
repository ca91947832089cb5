"""Features for files that feedmill stores and passes on, but does not decode."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar, NoReturn

from feedmill.features.description import Feature, FeatureType
from feedmill.features.values import Value


class _Media(Feature):
    """Stored as a struct of `bytes` and `path`. Its arguments are the keys of `_defaults`."""

    _defaults: ClassVar[dict[str, Any]] = {"decode": True}
    decode: bool

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        defaults = {**self._defaults, "id": None}
        given = dict(zip(defaults, args, strict=False))
        if len(given) < len(args) or not kwargs.keys() <= defaults.keys() - given.keys():
            raise TypeError(f"the arguments of {self._type} are {', '.join(defaults)}")
        vars(self).update(defaults | given | kwargs)

    def encode_example(self, value: Any) -> dict[str, Any]:
        """Takes a path, the bytes of a file, or a dict of both."""
        if isinstance(value, str):
            return {"bytes": None, "path": value}
        if isinstance(value, os.PathLike):
            return {"bytes": None, "path": os.path.abspath(value)}
        if isinstance(value, bytes | bytearray):
            return {"bytes": value, "path": None}
        if isinstance(value, Mapping) and value.keys() <= {"bytes", "path"}:
            return {"bytes": value.get("bytes"), "path": value.get("path")}
        raise NotImplementedError(
            f"feedmill does not encode media: give {self._type} the path or the bytes of a file"
        )

    def decode_example(self, value: Any, token_per_repo_id: Any = None) -> NoReturn:
        raise NotImplementedError(
            f"feedmill does not decode media: use {self._type}(decode=False) for bytes and paths"
        )

    def flatten(self) -> FeatureType:
        return self if self.decode else {"bytes": Value("binary"), "path": Value("string")}


class Image(_Media):
    """Image files."""

    _defaults: ClassVar = {"mode": None, "decode": True}


class Audio(_Media):
    """Audio files."""

    _defaults: ClassVar = {
        "sampling_rate": None,
        "decode": True,
        "num_channels": None,
        "stream_index": None,
    }


class Video(_Media):
    """Video files."""

    _defaults: ClassVar = {
        "decode": True,
        "stream_index": None,
        "dimension_order": "NCHW",
        "num_ffmpeg_threads": 1,
        "device": "cpu",
        "seek_mode": "exact",
    }


class Pdf(_Media):
    """PDF files."""


class Nifti(_Media):
    """NIfTI files."""


class Mesh(_Media):
    """Files of 3D meshes."""


class BioSequence(_Media):
    """Files of biological sequences."""

    _defaults: ClassVar = {"format": "fasta", "decode": True}


class BioStructure(_Media):
    """Files of molecular structures."""

    _defaults: ClassVar = {"format": "pdb", "decode": True}
