"""Hashes values, and all the code and data that they lead to, in parts that have names."""

import collections
import functools
import gc
import marshal
import os
import re
import sys
from collections.abc import Collection, Iterable, MutableMapping
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from feedmill import _core
from feedmill._identity import bytecode, packages, values
from feedmill._identity.bytecode import Chain

_ATOMS = {type(None), bool, int, float, complex, str, bytes, type(...)}
_MEMOIZED = type(functools.cache(len))
_WHOLE: set[Chain] = {()}
# A longer collection is data, such as a vocabulary, and not a list of environment variables.
_LONGEST_SETTING = 64
# What Python and its libraries note in a class by themselves, some of it only when it is used.
_BOOKKEEPING = re.compile(
    r"__(dict|weakref|module|doc|firstlineno|static_attributes|slotnames|signature)__"
    r"|__(annotat|pydantic_(?!fields__)).*|_abc_impl|_value2member_map_"
)
_PROBING = {
    "exists",
    "lexists",
    "isfile",
    "isdir",
    "is_file",
    "is_dir",
    "access",
    "stat",
    "getsize",
}
_LOADING = re.compile(r"open|connect|environ|getenv|(read|load|from_).*")


class Identity(NamedTuple):
    parts: list[tuple[str, str]]
    """Names with digests, equal in all processes that are given the same code and values."""
    unhashable: str | None = None
    """What could not be hashed. If set, the parts stand for nothing."""
    strings: Collection[str] = ()
    """All that were met, any of which may name a file."""
    probes: bool = False
    """Whether the code asks if files exist."""


def identify(**named_values: Any) -> Identity:
    """The identity of a user's function and its arguments. Never raises."""
    walker = Walker()
    try:
        walker.walk(named_values)
        walker.add_environment()
    except Exception as error:  # Users' objects run their own code when they are taken apart.
        return Identity([], f"{walker.name} ({walker.kind.__name__}: {error})")
    return Identity(list(walker.parts.items()), None, walker.strings, walker.probes())


class Walker:
    def __init__(self, code_only: bool = False) -> None:
        self._code_only = code_only
        self.parts: dict[str, str] = {}
        self.strings: list[str] = []
        # The part and the class of the value that are being hashed.
        self.name = ""
        self.kind: type = object
        self._settings: list[str] = []
        self._code_names: list[str] = []
        self._conditional: list[tuple[str, values.IfNamed]] = []
        # Where each object was first met. It is held, so that no other takes its id.
        self._seen: MutableMapping[int, tuple[str, int, Any]] = {}
        self._met = 0
        self._out: list[Any] = []

    def walk(self, named_values: dict[str, Any]) -> None:
        for name, value in sorted(named_values.items()):
            if type(value) is dict and all(type(key) is str for key in value):
                self._part(name, ("keywords", *value))
                for key, item in value.items():
                    self._part(f"{name}: {key}", item)
            else:
                self._part(name, value, is_root=True)
        named = set(self._code_names)
        for name, (value, any_of, none_of) in self._conditional:
            if named.isdisjoint(none_of) and (any_of is None or not named.isdisjoint(any_of)):
                self._part(f"{name}: settings", values.Definition(value))

    def probes(self) -> bool:
        return not _PROBING.isdisjoint(self._code_names)

    def add_environment(self) -> None:
        names = set(self._settings)
        names.update(re.findall(r"\$\{?(\w+)", " ".join(text for text in names if "$" in text)))
        for name in sorted(names.intersection(os.environ) - {"_"}):  # Shells set "_" at will.
            self._part(f"environment {name}", os.environ[name])

    def _part(self, name: str, value: Any, is_root: bool = False) -> None:
        unique, count = name, 1
        while unique in self.parts:
            count += 1
            unique = f"{name} ({count})"
        self.parts[unique] = ""
        outer = self.name, self._met, self._out
        self.name, self._met, self._out = unique, 0, []
        self._value(value)
        if type(value) is FunctionType and is_root:
            self._out = [token for token in self._out if type(token) is not list]
        self.parts[unique] = _digest(self._out)
        self.name, self._met, self._out = outer

    def _member(self, role: str, value: Any) -> None:
        self._part(f"{self.name}: {role}", value)

    def _value(self, value: Any) -> None:
        kind = self.kind = type(value)
        if kind in _ATOMS:
            self._out.append(value)
            if kind is str:
                self.strings.append(value)
                self._settings.append(value)
        elif kind is tuple:
            self._sequence("tuple", value)
        elif kind is set or kind is frozenset:
            self._set(value)
        elif kind is memoryview:
            content = value if value.c_contiguous else value.tobytes()
            self._out.append(("memory", value.format, value.shape, _core.hash_bytes(content)))
        elif kind is values.IfNamed:
            self._conditional.append((self.name, value))
        elif kind is values.Definition:
            strings, settings = len(self.strings), len(self._settings)
            self._value(value.value)
            del self.strings[strings:], self._settings[settings:]
        elif installed := _installed(value):
            self._out.append(installed)
        elif id(value) in self._seen:
            self._out.append(("seen", *self._seen[id(value)][:2]))
        else:
            self._seen[id(value)] = self.name, self._met, value
            self._met += 1
            self._object(value)

    def _object(self, value: Any) -> None:
        kind = type(value)
        if kind is list:
            self._sequence("list", value)
        elif kind is dict:
            self._sequence("keys", list(value))
            self._sequence("values", list(value.values()))
        elif kind is FunctionType:
            self._function(value)
        elif kind is CodeType:
            reading = bytecode.read(value)
            self._out.append(("code", packages.PYTHON, reading.text))
            self._code_names += reading.names
            for constant in reading.constants:
                self._value(constant)
        elif kind is MethodType:
            self._out.append(("method",))
            self._value(value.__func__)
            self._member("self", value.__self__)
        elif kind is _MEMOIZED:
            self._memoized(value)
        elif issubclass(kind, type):
            self._class(value)
        elif issubclass(kind, ModuleType):
            self._out.append(("module",))
            self._namespace(vars(value))
        else:
            self._out.append(("object",))
            self._value(kind)
            self.kind = kind
            self._value(values.stand_in(value))

    def _sequence(self, tag: str, items: Collection[Any]) -> None:
        self._out.append((tag, len(items)))
        kinds = set(map(type, items))
        if len(items) > _LONGEST_SETTING and kinds <= _ATOMS:
            self._out.append(("atoms", _digest(items)))
            if str in kinds:
                self.strings += [item for item in items if type(item) is str]
        else:
            for item in items:
                self._value(item)

    def _set(self, items: Collection[Any]) -> None:
        if set(map(type, items)) in ({str}, {int}, {bytes}):
            self._sequence("set", sorted(items))
            return
        # Each item is hashed as if it came first, since the order differs between processes.
        outer = self.parts, self._seen, self._met, self._out, self._conditional
        digests = []
        for item in items:
            self.parts, self._seen = {}, collections.ChainMap({}, outer[1])
            self._met, self._out, self._conditional = outer[2], [], []
            self._value(item)
            self._value([condition.value for _, condition in self._conditional] or None)
            digests.append(_digest([self._out, list(self.parts.values())]))
        self.parts, self._seen, self._met, self._out, self._conditional = outer
        self._out.append(("set", sorted(digests)))

    def _function(self, function: FunctionType) -> None:
        code, namespace = function.__code__, function.__globals__
        first_string = len(self._settings)
        # Other code may read these, but not of the function that is mapped: see _part().
        self._out.append([function.__name__, function.__doc__])
        uses: dict[str, set[Chain]] = {}
        if release := _release_of_code(function):  # Made by a decorator, say.
            self._out.append((release, namespace["__name__"], code.co_name, code.co_firstlineno))
            reading = None
        else:
            self._value(code)
            reading = bytecode.read(code)
            if reading.names.isdisjoint(("locals", "vars", "eval", "exec")):
                uses = reading.locals

        if function.__defaults__ or function.__kwdefaults__:
            self._member("defaults", (function.__defaults__, function.__kwdefaults__))
        if vars(function):
            self._member("attributes", vars(function))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            try:
                content = cell.cell_contents
            except ValueError:  # Not assigned yet.
                continue
            if reading or name not in ("dispatch_cache", "cache_token"):  # Of singledispatch.
                self._variable(f"closure {name}", content, uses.get(name, _WHOLE))
        if reading:
            for statement in reading.imports:
                self._import(statement, namespace, uses)
            self._globals(reading, namespace, first_string)

    def _globals(self, reading: bytecode.Reading, namespace: dict[str, Any], first: int) -> None:
        for name, chains in sorted(reading.globals.items()):
            if name == "__file__":  # It leads to other files; the script's comments do not count.
                self._member("global __file__", values.Definition(namespace.get(name)))
            elif name in namespace:
                self._variable(f"global {name}", namespace[name], chains)
        if "globals" in reading.globals or {"modules", "__name__"} <= reading.names:
            self._namespace(namespace)
        elif "eval" in reading.globals or "exec" in reading.globals:
            words = re.findall(r"\w+", " ".join(self._settings[first:]))
            self._namespace({word: namespace[word] for word in words if word in namespace})

    def _variable(self, role: str, value: Any, chains: Iterable[Chain]) -> None:
        """If only some attributes of a module or a plain object are read, only these count."""
        by_attribute: dict[str, set[Chain]] = {}
        for chain in chains:
            by_attribute.setdefault(chain[0] if chain else "", set()).add(chain[1:])
        if value is sys and "argv" in by_attribute:
            self._member(f"{role}.argv", sys.argv[1:])
        if not all(_holds_plainly(value, name) for name in by_attribute):
            self._member(role, value)
            return
        for name, rest in sorted(by_attribute.items()):
            self._variable(f"{role}.{name}", vars(value)[name], rest)

    def _import(
        self, statement: bytecode.Import, namespace: dict[str, Any], uses: dict[str, set[Chain]]
    ) -> None:
        role = f"import {'.' * statement.level}{statement.module}"
        if not statement.level and (release := packages.release_of_module(statement.module)):
            self._member(role, values.Definition(release))
            return
        names = statement.names or ()
        try:
            module = __import__(statement.module, namespace, None, names, statement.level)
        except ImportError:
            self._member(role, None)
            return
        chains = {(name,) for name in names} or uses.get(statement.variable or "", _WHOLE)
        self._variable(role, module, chains)

    def _namespace(self, namespace: dict[str, Any]) -> None:
        if values.is_extension(namespace.get("__name__")):
            self._value(values.binary_of(namespace["__name__"]))
            return
        for name, value in sorted(namespace.items()):
            if not name.startswith("__") or name in ("__getattr__", "__version__"):
                self._member(name, value)

    def _class(self, kind: type) -> None:
        self._out.append(("class", kind.__name__))
        if values.is_extension(kind.__module__):
            self._value(values.binary_of(kind.__module__))
            return
        if _is_native_class(kind):  # One that does not say which package it is from.
            return
        self._value((type(kind), kind.__bases__))
        for name, value in list(vars(kind).items()):
            if not _BOOKKEEPING.fullmatch(name):
                self._member(f"{kind.__name__}.{name}", value)

    def _memoized(self, function: Any) -> None:
        """What a memoized loader holds counts, since it will not open its files again."""
        self._out.append(("memoized",))
        self._value(function.__wrapped__)
        if self._code_only or not function.cache_info().currsize:
            return
        inner = Walker(code_only=True)
        inner._value(function.__wrapped__)
        if any(map(_LOADING.fullmatch, inner._code_names)):
            held = [item for item in gc.get_referents(function) if item is not vars(function)]
            if function.cache_info().maxsize is not None:  # Its dict has only links to the rest.
                held = [item for item in held if not _holds_links(item)]
            self._member("memory", [item for item in held if not isinstance(item, type)])


def _digest(tokens: Any) -> str:
    # This version of the format does not tell shared or interned objects from equal ones.
    return _core.hash_bytes(marshal.dumps(tokens, 2))


def _holds_links(value: Any) -> bool:
    first = next(iter(value.values()), None) if type(value) is dict else None
    return type(first).__name__ == "_lru_list_elem"


def _installed(value: Any) -> tuple[str, ...] | None:
    """The name and version of a module, class or function that an installed package defines."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        path = vars(value).get("__file__")
        name = value.__name__
        release = packages.release_of_file(path) if path else packages.release_of_module(name)
        return ("module", name, release) if release and name != "__main__" else None
    if kind is not FunctionType and kind is not _MEMOIZED and not issubclass(kind, type):
        return None
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", "")
    if not (release := packages.release_of_module(module)):
        return None
    # Classes that are made at run time claim the module that made them. Native ones are whole.
    found: Any = sys.modules.get(module or "")
    for step in name.split("."):
        found = getattr(found, step, None)
    if getattr(found, "__func__", found) is value or _is_native_class(value):
        is_patch = kind is FunctionType and not _release_of_code(value)
        return None if is_patch else ("installed", str(module), name, release)
    return None


def _release_of_code(function: FunctionType) -> str | None:
    """None also for text that an installed package has evaluated, which may be the user's."""
    module, file = function.__globals__.get("__name__"), function.__code__.co_filename
    is_from_text = file.startswith("<") and not file.startswith("<frozen ")
    return None if is_from_text else packages.release_of_module(module)


def _is_native_class(value: Any) -> bool:
    made_by_python, immutable = 1 << 9, 1 << 8
    return (
        isinstance(value, type) and value.__flags__ & (made_by_python | immutable) != made_by_python
    )


def _holds_plainly(value: Any, attribute: str) -> bool:
    """Whether reading the attribute only takes it from the value's own dict."""
    kind: Any = type(value)
    if kind is ModuleType:
        return attribute in vars(value) and not _installed(value) and attribute != "__file__"
    return (
        (kind is SimpleNamespace or kind.__getattribute__ is object.__getattribute__)
        and kind.__dictoffset__ != 0
        and not hasattr(kind, values.PROTOCOL)
        and attribute in vars(value)
        and not any(hasattr(vars(base).get(attribute), "__get__") for base in kind.__mro__)
    )
