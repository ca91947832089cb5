"""Checking the options that several calls share."""

import codecs
import enum
import re
from typing import TypeVar

from feedmill import _core

Choice = TypeVar("Choice", bound=enum.Enum)


def choose(choices: type[Choice], option: str, name: str) -> Choice:
    if name not in choices.__members__:
        raise ValueError(f"{option} must be one of {list(choices.__members__)}, not {name!r}")
    return choices[name]


def iconv_name(encoding: str) -> str:
    """Python's many names for an encoding, as the one that iconv knows."""
    try:
        name = codecs.lookup(encoding).name.replace("_", "-").removesuffix("-sig")
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    name = re.sub(r"-([lb]e)$", r"\1", name).replace("iso2022", "iso-2022")
    return "macintosh" if name == "mac-roman" else name


def decoding(encoding: str | None, encoding_errors: str | None) -> _core.Decoding:
    errors = encoding_errors or "strict"
    if errors not in _core.BadBytes.__members__:
        raise NotImplementedError(
            f"encoding_errors={errors!r} is not supported; use 'strict', 'ignore' or 'replace'"
        )
    return _core.Decoding(iconv_name(encoding or "utf-8"), _core.BadBytes[errors])
