"""Which edits change the identity of a function, and which do not."""

import importlib
import os
import subprocess
import sys
import textwrap
import types

import pytest

import feedmill
import zoo
from feedmill._identity import identify
from feedmill.fingerprint import Hasher


def define(source, file="script.py"):
    """Runs a script as if it were the main module, and returns its `f`."""
    script = types.ModuleType("script")
    script.__file__ = file
    sys.modules["script"] = script
    try:
        exec(compile(textwrap.dedent(source), file, "exec"), vars(script))
    finally:
        del sys.modules["script"]
    return script.f


def parts(function, **others):
    identity = identify(function=function, **others)
    assert identity.unhashable is None
    return dict(identity.parts)


def changed(before, after):
    return sorted({name for name, _ in before.items() ^ after.items()})


# Scripts in which @ stands for a value that bears on the result.
SCRIPTS = {
    "constant": "f = lambda r: r + @",
    "keyword": "f = lambda r: dict(a@=r)",
    "nested code": "f = lambda r: [x + @ for x in r]",
    "set constant": "f = lambda r: r in {'a', 'b', None, (@,)}",
    "global": "N = @\nf = lambda r: r + N",
    "global of nested code": "N = @\nf = lambda r: [N for _ in r]",
    "default": "def f(r, n=@): return n",
    "keyword default": "def f(r, *, n=@): return n",
    "closure": "f = (lambda n: lambda r: n)(@)",
    "helper": "def g(): return @\ndef h(): return g()\nf = lambda r: h()",
    "recursion": "def g(n): return f(n) + @\ndef f(n): return g(n)",
    "attribute": "def f(r): return f.n\nf.n = @",
    "partial": "import functools\nf = functools.partial(lambda r, n: n, n=@)",
    "method": "class A:\n def m(s, r): return s.n\na = A()\na.n = @\nf = a.m",
    "other method": "class A:\n def __call__(s, r): return s.g()\n def g(s): return @\nf = A()",
    "base class": "class A:\n n = @\nclass B(A): pass\nf = lambda r: B.n",
    "property": "class A:\n n = property(lambda s: @)\na = A()\nf = lambda r: a.n",
    "static method": "class A:\n g = staticmethod(lambda: @)\nf = lambda r: A.g()",
    "slots": "class A:\n __slots__ = ['n']\na = A()\na.n = @\nf = lambda r: a.n",
    "abstract class": "import abc\nclass A(abc.ABC):\n n = @\nf = lambda r: A.n",
    "generic class": "import typing as t\nclass A(t.Generic[t.TypeVar('T')]):\n n = @\nf = A",
    "dataclass": "import dataclasses as d\nclass A:\n n: int | None = @\nf = d.dataclass(A)",
    "named tuple": "import typing\nclass A(typing.NamedTuple):\n n: int\na = A(@)\nf = lambda: a",
    "enum": "import enum\nclass A(enum.Enum):\n X = @\n Y = 'y'\nf = lambda r: A.X.value",
    "pydantic": "import pydantic\nclass A(pydantic.BaseModel):\n n: int = @\nf = lambda r: A()",
    "namespace": "import argparse\na = argparse.Namespace(n=@)\nf = lambda r: vars(a)",
    "cycle": "a = [@]\na.append({'a': a})\nf = lambda r: a",
    "long list": "a = [*map(str, range(999)), @]\nf = lambda r: a",
    "dict order": "a = dict.fromkeys([@, 3 - @])\nf = lambda r: a",
    "defaultdict": "import collections as c\na = c.defaultdict(lambda: @)\nf = lambda r: a[r]",
    "set of objects": "a = {lambda: @, lambda: 5, 'x', frozenset('abc')}\nf = lambda r: a",
    "type of a number": "a = [0, 1, 1.0][@]\nf = lambda r: a",
    "pattern": "import re\nsub = re.compile('a{@}').sub\nf = lambda r: sub('', r)",
    "pattern flags": "import re\np = re.compile('a', 2 * (@ - 1))\nf = lambda r: p",
    "pattern of a package": "import regex\np = regex.compile('a{@}')\nf = lambda r: p.sub",
    "memoized": "import functools\nf = functools.cache(lambda r: @)",
    "dispatch": "import functools\nf = functools.singledispatch(lambda r: @)",
    "installed decorator": "import contextlib\nf = contextlib.contextmanager(lambda: (yield @))",
    "installed function": "import math\ng = [0, math.sin, math.cos][@]\nf = lambda r: g(r)",
    "lock and logger": "import logging, threading\n"
    "a = threading.Lock(), logging.getLogger('x'), @\nf = lambda r: a",
    "generator of numbers": "import random\na = random.Random(@)\nf = lambda r: a.random()",
    "path": "import pathlib\na = pathlib.Path('@')\nf = lambda r: a",
    "globals()": "N = @\nf = lambda r: globals()[r]",
    "evaluated by a package": "import json\nf = eval('lambda r: (dumps, @)', vars(json))",
    "eval": "N = @\nf = lambda r: eval('N + 1')",
    "array": "import numpy as np\na = np.zeros((99, 99))\na[50, 50] = @\na = a.T\nf = lambda: a",
    "array shape": "import numpy as np\na = np.zeros(4).reshape(@, -1)\nf = lambda r: a",
    "array mask": "import numpy as np\na = np.ma.masked_equal([1, 2], @)\nf = lambda r: a",
    "array of dates": "import numpy as np\na = np.array([@], 'M8[s]')\nf = lambda r: a, np.add",
    "numpy generator": "import numpy as np\na = np.random.default_rng(@)\nf = lambda r: a",
}
HEAVY_SCRIPTS = {
    "data frame": "import pandas as pd\na = pd.DataFrame({'x': ['@'], 'y': [1]})\nf = lambda: a",
    "tensor": "import torch\na = torch.full([2, 3], @, dtype=torch.bfloat16).T\nf = lambda: a",
    "sparse tensor": "import torch\na = (torch.eye(3) * @).to_sparse()\nf = lambda r: a",
    "torch names": "from torch import relu, int8, no_grad\nf = no_grad()(lambda: (relu, int8, @))",
    "torch module": "import torch\ntorch.manual_seed(@)\nf = torch.nn.Linear(2, 2)",
}


@pytest.mark.parametrize("name", SCRIPTS | HEAVY_SCRIPTS)
def test_a_value_counts_and_its_place_does_not(name):
    script = (SCRIPTS | HEAVY_SCRIPTS)[name]
    first = parts(define(script.replace("@", "1")))
    unused = "" if name == "globals()" else "UNUSED = object()"
    moved = f"# A comment.\n\n{unused}\n" + script.replace("@", "1")
    assert parts(define(moved, "elsewhere/other.py")) == first
    assert parts(define(script.replace("@", "2"))) != first


def test_processes_agree():
    program = (
        "from feedmill._identity import identify\n"
        f"for script in {list(SCRIPTS.values())!r}:\n"
        "    exec(script.replace('@', '1'), scope := {'__name__': '__main__'})\n"
        "    print(identify(function=scope['f']).parts)"
    )
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        ).splitlines()
        for seed in "12"
    ]
    assert runs[0] == runs[1]
    assert "[]" not in runs[0]


def test_layout_name_and_docstring_of_the_function_do_not_count():
    terse = "def f(r):\n try: return g(r, 1) if r else None\n except KeyError: return 2"
    wordy = '''
        def renamed(r: dict) -> int:
            """Says what it does."""
            try:
                # Why it does that.
                return g(
                    r,
                    1,
                ) if r else None
            except KeyError:
                return 2
        f = renamed
    '''
    assert parts(define(terse)) == parts(define(wordy))


def test_parts_name_what_changed():
    script = "A, B = {}, {}\ndef g(): return B\nf = lambda r: A + g()"
    first = parts(define(script.format(1, 1)), fn_kwargs={"x": 1, "y": 1})
    second = parts(define(script.format(1, 2)), fn_kwargs={"x": 1, "y": 2})
    assert changed(first, second) == ["fn_kwargs: y", "function: global g: global B"]


def test_only_the_settings_that_are_read_count():
    script = "import argparse\nargs = argparse.Namespace(size={}, rate={})\nf = lambda: args.size"
    first = parts(define(script.format(1, 1)))
    assert parts(define(script.format(1, 2))) == first
    assert changed(first, parts(define(script.format(2, 1)))) == ["function: global args.size"]


@pytest.mark.parametrize(
    ("script", "sees_all"),
    [
        ("import mine\nf = lambda r: mine.used()", False),
        ("from mine import used\nf = lambda r: used()", False),
        ("def f(r):\n import mine\n return mine.used()", False),
        ("def f(r):\n from mine import used\n return used()", False),
        ("import mine\nf = lambda r: getattr(mine, r)()", True),
    ],
)
def test_the_users_modules_count_by_what_is_used(script, sees_all, write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def with_module(used, unused):
        write("mine.py", f"N = {used}\ndef used(): return N\ndef unused(): return {unused}")
        importlib.invalidate_caches()
        try:
            return parts(define(script))
        finally:
            del sys.modules["mine"]

    first = with_module(1, 1)
    assert with_module(2, 1) != first
    assert (with_module(1, 2) != first) == sees_all


def test_an_installed_package_counts_by_its_version(write, tmp_path):
    def with_package(place, version, body):
        write(f"{place}/site-packages/thing.py", body)
        write(f"{place}/site-packages/other_name-{version}.dist-info/RECORD", "thing.py,,\n")
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(tmp_path / place / "site-packages")
            found = parts(define("def f(r):\n import thing\n return thing.N"))
        assert "thing" not in sys.modules
        return found

    first = with_package("a", "1.0", "N = 1")
    assert with_package("b", "1.0", "N = 2") == first
    assert with_package("c", "1.1", "N = 1") != first


def test_only_the_environment_variables_that_are_named_count(monkeypatch):
    function = define("import os\nf = lambda r: os.environ.get('MY_MODE')")
    unset = parts(function)
    monkeypatch.setenv("MY_OTHER", "x")
    assert parts(function) == unset
    monkeypatch.setenv("MY_MODE", "a")
    first = parts(function)
    monkeypatch.setenv("MY_MODE", "b")
    assert changed(unset, first) == changed(first, parts(function)) == ["environment MY_MODE"]


@pytest.mark.parametrize("size", [None, 8])
def test_a_memoized_function_counts_by_what_it_has_loaded(size, write, tmp_path):
    script = f"""
        import functools
        double = functools.lru_cache({size})(lambda n: 2 * n)
        load = functools.lru_cache({size})(lambda n: open({str(tmp_path)!r} + "/" + n).read())
        f = lambda r: (double(r), load("words"))
    """

    def after_call(content, row):
        write("words", content)
        function = define(script)
        function(row)
        return parts(function)

    assert after_call("a", 1) == after_call("a", 2) != after_call("b", 1)


@pytest.mark.parametrize(
    "value",
    [
        "(n for n in [1])",
        "type('A', (), {'__reduce_ex__': lambda s, p: 1 / 0})()",
        "__import__('functools').reduce(lambda a, _: [a], range(5000), [])",
    ],
)
def test_what_cannot_be_hashed_is_named(value):
    identity = identify(function=define(f"THING = {value}\nf = lambda r: THING"))
    assert "global THING" in identity.unhashable


def test_a_class_may_say_what_stands_for_it():
    script = """
        class Client:
            def __init__(self, model, calls):
                self.model, self.calls, self.socket = model, calls, (n for n in [1])
            def __feedmill_identity__(self):
                return self.model
        client = Client({}, {})
        f = lambda r: client.calls
    """
    first = parts(define(script.format(1, 1)))
    assert parts(define(script.format(1, 2))) == first != parts(define(script.format(2, 1)))


def make_tokenizer(words="abc"):
    from tokenizers import Tokenizer, models

    return Tokenizer(models.WordLevel({word: id for id, word in enumerate(words)}, "a"))


def test_a_transformers_tokenizer_counts_by_its_definition():
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_object=make_tokenizer(), pad_token="a")
    seen = [parts(tokenizer)]
    tokenizer(["b", "c"], truncation=True, padding="max_length", max_length=4)
    assert parts(tokenizer) == seen[0]
    for edit in [
        lambda: tokenizer.add_tokens(["new"]),
        lambda: setattr(tokenizer, "padding_side", "left"),
        lambda: setattr(tokenizer, "pad_token", "b"),
        lambda: setattr(tokenizer, "chat_template", "{{ messages }}"),
        lambda: setattr(tokenizer.backend_tokenizer, "model", make_tokenizer("acb").model),
    ]:
        edit()
        assert parts(tokenizer) not in seen
        seen.append(parts(tokenizer))


def test_the_truncation_of_a_bare_tokenizer_counts_unless_the_function_sets_it():
    tokenizer = make_tokenizer()
    functions = [lambda r: tokenizer.encode(r), lambda r: tokenizer.enable_truncation(2)]
    before = [parts(function) for function in functions]
    tokenizer.enable_truncation(2)
    assert parts(functions[0]) != before[0]
    assert parts(functions[1]) == before[1]


def test_our_tokenizers_count_by_their_fingerprint(gpt2):
    again, other = (
        feedmill.Tokenizer.from_pretrained(zoo.hub_folder(name)) for name in ("gpt2", "pythia")
    )
    assert parts(gpt2.encode) == parts(again.encode) != parts(other.encode)


def test_hasher():
    assert Hasher.hash({"a": [1, {2, 3}]}) == Hasher.hash({"a": [1, {3, 2}]})
    values = [1, 1.0, True, "1", b"1", [1], (1,), {1}, {"1": 1}, {"1": 2}, ["a", "b"], ["ab"]]
    assert len({Hasher.hash(value) for value in values}) == len(values)
    digests = set()
    for updates in (["a", "b"], ["b", "a"], ["ab"], ["a", "b"]):
        hasher = Hasher()
        for update in updates:
            hasher.update(update)
        digests.add(hasher.hexdigest())
    assert [len(digest) for digest in digests] == [16] * 3
    with pytest.raises(TypeError, match="generator"):
        Hasher.hash(n for n in [1])
