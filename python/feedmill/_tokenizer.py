import operator
import os
from typing import Self

from feedmill import _core, _hub, _paths


class Tokenizer:
    """Turns text into the ids that Hugging Face `tokenizers` gives for the same tokenizer.json."""

    def __init__(self, native: _core.Tokenizer) -> None:
        self._native = native

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Load a bare tokenizer.json."""
        return cls(_core.Tokenizer.from_file(_paths.reading(os.path.expanduser(path))))

    @classmethod
    def from_pretrained(
        cls,
        pretrained_model_name_or_path: str | os.PathLike[str],
        *,
        revision: str | None = None,
        token: str | bool | None = None,
    ) -> Self:
        """Load a model's tokenizer from a folder, or by its name on the Hugging Face Hub.

        The path of a file is loaded as by `from_file`. `revision` and `token` are for the Hub.
        """
        source = os.path.expanduser(pretrained_model_name_or_path)
        if os.path.isfile(source):
            return cls.from_file(source)
        if not os.path.isdir(source):
            if source.startswith((".", os.sep)) or source.endswith(".json"):
                raise FileNotFoundError(f"{source}: no such file or folder")
            source = _hub.download_tokenizer(source, revision, token)
        _paths.reading(os.path.join(source, "*.json"))
        return cls(_core.Tokenizer.from_folder(source))

    def encode(self, text: str, *, add_special_tokens: bool) -> list[int]:
        """The ids of `text`. `add_special_tokens` must be False."""
        if add_special_tokens:
            raise NotImplementedError("feedmill encodes only with add_special_tokens=False")
        return self._native.encode(text)

    def token_to_id(self, token: str) -> int | None:
        return self._native.token_to_id(token)

    @property
    def eos_token_id(self) -> int | None:
        """The id that ends a document: EOS, else SEP, else the only special token, else None."""
        return self._native.eos_id

    def __len__(self) -> int:
        """One more than the largest id, added tokens included."""
        return self._native.vocab_size


def native_tokenizer(tokenizer: Tokenizer | str | os.PathLike[str]) -> _core.Tokenizer:
    if isinstance(tokenizer, str | os.PathLike):
        tokenizer = Tokenizer.from_pretrained(tokenizer)
    if not isinstance(tokenizer, Tokenizer):
        raise TypeError(f"expected a feedmill.Tokenizer or its name, not {type(tokenizer)}")
    return tokenizer._native


def as_int64(option: str, value: int) -> int:
    if operator.index(value).bit_length() > 63:
        raise ValueError(f"{option} is too large: {value}")
    return operator.index(value)


def native_eos(eos: int | str | bool | None) -> _core.TokenizersEos | _core.NoEos | int | str:
    if eos is True:
        return _core.TokenizersEos()
    if eos is False or eos is None:
        return _core.NoEos()
    return eos.encode().decode() if isinstance(eos, str) else as_int64("eos", eos)
