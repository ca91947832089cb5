"""Reads from a code object what it does and what it names, leaving out where it was written."""

import dis
import functools
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

# The attributes that are read, one from another, where a variable is used: ("b", "c") for `a.b.c`.
Chain = tuple[str, ...]

_PADDING = {"NOP", "EXTENDED_ARG", "NOT_TAKEN"}
_ATTRIBUTE_LOADS = {"LOAD_ATTR", "LOAD_METHOD"}
_GLOBAL_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
_LOCAL_LOADS = ("LOAD_FAST", "DEREF")
_JUMPS = {*dis.hasjrel, *dis.hasjabs}
_IS_NESTED = 0x10


class Import(NamedTuple):
    module: str
    level: int
    names: tuple[str, ...] | None  # Those of `from module import names`.
    variable: str | None  # The one that gets the top package, if that is all that happens.


class Reading:
    """One code object, with those that are nested in it."""

    def __init__(self, code: CodeType) -> None:
        self.constants: list[Any] = []
        self.globals: dict[str, set[Chain]] = {}
        self.locals: dict[str, set[Chain]] = {}
        self.imports: list[Import] = []
        self.names: set[str] = set()
        self.text = repr(self._read(code))

    def _read(self, code: CodeType) -> list[Any]:
        """Comments, blank lines and docstrings move offsets and indices, so neither is kept."""
        bytecode: Any = dis.Bytecode(code)
        steps: list[dis.Instruction] = []
        position: dict[int, int] = {}
        for step in bytecode:
            position[step.offset] = len(steps)
            if step.opname not in _PADDING:
                steps.append(step)
        self.names.update(code.co_names)

        arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
        text: list[Any] = [arguments, code.co_flags & ~_IS_NESTED, code.co_varnames]
        operand: object
        for index, step in enumerate(steps):
            if step.opcode in dis.hasconst:
                operand = self._constant(code.co_consts[step.arg or 0])
            elif step.opcode in _JUMPS:
                operand = position[step.argval]
            else:
                operand = step.argrepr or step.arg
                self._note_use(steps, index)
            text.append((step.opname, operand))
        for entry in bytecode.exception_entries:
            places = [position.get(offset) for offset in (entry.start, entry.end, entry.target)]
            text.append((places, entry.depth, entry.lasti))
        return text

    def _constant(self, value: Any) -> list[Any] | None:
        if isinstance(value, CodeType):
            return [value.co_name, self._read(value)]
        self.constants.append(value)
        return None

    def _note_use(self, steps: Sequence[dis.Instruction], index: int) -> None:
        step = steps[index]
        if step.opname in _GLOBAL_LOADS:
            self.globals.setdefault(step.argval, set()).add(tuple(_attributes(steps, index + 1)))
        elif "LOAD" in step.opname and any(kind in step.opname for kind in _LOCAL_LOADS):
            *others, last = step.argval if isinstance(step.argval, tuple) else [step.argval]
            for name in others:
                self.locals.setdefault(name, set()).add(())
            self.locals.setdefault(last, set()).add(tuple(_attributes(steps, index + 1)))
        elif step.opname == "IMPORT_NAME":
            level, names, after = steps[index - 2].argval, steps[index - 1].argval, steps[index + 1]
            variable = after.argval if after.opname in ("STORE_FAST", "STORE_DEREF") else None
            self.imports.append(Import(step.argval, level, names, variable))


def _attributes(steps: Sequence[dis.Instruction], index: int) -> Iterator[str]:
    while steps[index].opname in _ATTRIBUTE_LOADS:
        yield steps[index].argval
        index += 1


@functools.lru_cache(maxsize=4096)
def read(code: CodeType) -> Reading:
    return Reading(code)
