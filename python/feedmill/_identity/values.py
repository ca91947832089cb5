"""What stands for a value that is neither plain data nor code: simpler values, to hash in turn."""

import copyreg
import io
import os
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from feedmill import _core
from feedmill._identity import packages

PROTOCOL = "__feedmill_identity__"


class IfNamed(NamedTuple):
    """A value that counts only if the user's code names one of `any_of`, and none of `none_of`."""

    value: Any
    any_of: tuple[str, ...] | None = None
    none_of: tuple[str, ...] = ()


class Definition(NamedTuple):
    """A value whose strings are not the names of files or environment variables."""

    value: Any


def stand_in(value: Any) -> Any:
    """Raises if there is none. The value's class is hashed besides."""
    kind = type(value)
    if hasattr(kind, PROTOCOL):
        return getattr(value, PROTOCOL)()
    for base in kind.__mro__:
        if rule := _RULES.get(f"{str(base.__module__).partition('.')[0]}.{base.__name__}"):
            return rule(value)
    return _reduced(value)


def _reduced(value: Any) -> Any:
    """What pickle would store."""
    reducer = copyreg.dispatch_table.get(type(value))
    reduced: Any = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):  # The name of a global.
        module = getattr(value, "__module__", None) or type(value).__module__
        if release := packages.release_of_module(module):
            return module, reduced, release
        return reduced, value.__wrapped__ if hasattr(value, "__wrapped__") else binary_of(module)
    make, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
    entries = list(pairs or ())
    keys, values = [key for key, _ in entries], [item for _, item in entries]
    return make, arguments, state, list(items or ()), keys, values


def is_extension(module: object) -> bool:
    return str(getattr(sys.modules.get(str(module)), "__file__", "")).endswith(".so")


def binary_of(module: str) -> str:
    if not is_extension(module):
        raise TypeError("it is known only by its name")
    with open(sys.modules[module].__file__ or "", "rb") as file:
        return _core.hash_bytes(file.read())


def _builtin(function: Any) -> Any:
    owner = function.__self__
    if owner is not None and not isinstance(owner, types.ModuleType):
        if type(owner).__name__.startswith(("PyCapsule", "pybind11_")):
            return _extension_member(function.__module__, function.__name__)
        return function.__name__, owner
    module = function.__module__ or getattr(owner, "__name__", None)
    return _extension_member(module, function.__qualname__) if module else _reduced(function)


def _extension_member(module: str, name: str) -> Any:
    return module, name, packages.release_of_module(module) or binary_of(module)


def _file(file: Any) -> Any:
    if isinstance(file, io.StringIO | io.BytesIO) and file not in (sys.stdout, sys.stderr):
        return _reduced(file)
    if file in (sys.stdout, sys.stderr) or not file.readable():
        return None
    if not os.path.isfile(file.name) or isinstance(file.name, int):
        raise TypeError("it is not a regular file")
    return file.name, file.mode, getattr(file, "encoding", None), file.tell()


def _array(array: Any) -> Any:
    numpy = sys.modules["numpy"]
    plain = numpy.asarray(array)
    if plain.dtype.hasobject:
        content = plain.tolist()
    elif plain.dtype.kind == "U":
        content = plain.ravel().tolist()  # They may name files.
    else:
        content = numpy.ascontiguousarray(plain).reshape(-1).view("uint8").data
    return repr(plain.dtype), plain.shape, content, getattr(array, "mask", None)


def _tensor(tensor: Any) -> Any:
    torch = sys.modules["torch"]
    facts = str(tensor.dtype), tuple(tensor.shape), tensor.device.type
    values = tensor.detach().cpu()
    if values.layout != torch.strided:
        values = values.to_sparse().coalesce()
        return facts, str(tensor.layout), values.indices(), values.values()
    if values.is_quantized:
        values = values.dequantize()
    flat = values.resolve_conj().resolve_neg().contiguous().as_strided([values.numel()], [1])
    return facts, flat.view(torch.uint8).numpy().data


def _tokenizer_definition(tokenizer: Any) -> Any:
    # Read in full each time, since a model can be replaced or trained in place and leave no sign.
    stages = ("normalizer", "pre_tokenizer", "model", "post_processor", "decoder")
    states = [getattr(tokenizer, stage).__getstate__() for stage in stages]
    added = sorted(tokenizer.get_added_tokens_decoder().items())
    return states, repr(added)


def _bare_tokenizer(tokenizer: Any) -> Any:
    """Its truncation and padding decide its ids, unless the function sets them itself."""
    return Definition(
        (
            _tokenizer_definition(tokenizer),
            tokenizer.encode_special_tokens,
            IfNamed(tokenizer.truncation, none_of=("enable_truncation", "no_truncation")),
            IfNamed(tokenizer.padding, none_of=("enable_padding", "no_padding")),
        )
    )


def _transformers_tokenizer(tokenizer: Any) -> Any:
    """Each call sets the truncation and padding of its backend anew."""
    state = dict(vars(tokenizer))
    for scratch in ("deprecation_warnings", "cache", "tokens_trie", "files_loaded"):
        state.pop(scratch, None)
    where = [IfNamed(state.get("name_or_path"), any_of=("name_or_path",))]
    if hasattr(state.get("_tokenizer"), "get_added_tokens_decoder"):
        backend = state["_tokenizer"]
        state = _without_places(state) | {"_tokenizer": _tokenizer_definition(backend)}
        state["init_kwargs"] = _without_places(state.get("init_kwargs", {}))
        settings = backend.truncation, backend.padding
        where.append(IfNamed(settings, any_of=("backend_tokenizer", "_tokenizer")))
    return Definition((sorted(state.items()), where))


def _without_places(settings: dict[str, Any]) -> dict[str, Any]:
    places = ("_file", "name_or_path", "is_local", "local_files_only")
    return {name: settings[name] for name in sorted(settings) if not name.endswith(places)}


def _nothing(_: Any) -> None:
    return None


def _descriptor(descriptor: Any) -> Any:
    return descriptor.__name__, descriptor.__objclass__


# By top package and class name, so that no package is imported to recognise its objects.
_RULES: dict[str, Callable[[Any], Any]] = {
    "builtins.method": lambda method: (method.__func__, method.__self__),
    "builtins.builtin_function_or_method": _builtin,
    "builtins.staticmethod": lambda method: method.__func__,
    "builtins.classmethod": lambda method: method.__func__,
    "builtins.property": lambda value: (value.fget, value.fset, value.fdel),
    "builtins.getset_descriptor": _descriptor,
    "builtins.classmethod_descriptor": _descriptor,
    "builtins.member_descriptor": _descriptor,
    "builtins.mappingproxy": dict,
    "builtins.dict_keys": list,
    "builtins.dict_values": list,
    "builtins.dict_items": list,
    "builtins.set": lambda value: (set(value), getattr(value, "__dict__", None)),
    "builtins.frozenset": lambda value: (set(value), getattr(value, "__dict__", None)),
    "functools.cached_property": lambda value: value.func,
    "enum.Enum": lambda member: (member._name_, member._value_),
    "typing.TypeVar": repr,
    "weakref.ReferenceType": lambda reference: reference(),
    "weakref.WeakKeyDictionary": dict,
    "pathlib.PurePath": str,
    "os._Environ": _nothing,  # The variables that are named count.
    "_thread.lock": _nothing,
    "_thread.RLock": _nothing,
    "logging.Logger": lambda logger: Definition(logger.name),
    "_io._IOBase": _file,
    "numpy.ndarray": _array,
    "numpy.dtype": repr,
    "torch.Tensor": _tensor,
    "torch.Module": vars,
    "tokenizers.Tokenizer": _bare_tokenizer,
    "transformers.PreTrainedTokenizerBase": _transformers_tokenizer,
    # It keeps a hash of itself that differs between processes.
    "transformers.GenerationConfig": lambda config: vars(config) | {"_original_object_hash": 0},
    "datasets.Dataset": lambda dataset: Definition((dataset._fingerprint, dataset.format)),
    "feedmill.Table": lambda table: table.fingerprint,
    "feedmill.Tokenizer": lambda tokenizer: getattr(tokenizer, "_native", tokenizer).fingerprint,
}
