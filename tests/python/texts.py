"""Text to test with: real, in many scripts, and seeded random."""

import ast
import functools
import importlib.util
import itertools
import random
import sysconfig
from pathlib import Path

ALL_CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code <= 0xDFFF]

# Something of each kind that a pattern, the normalizer or an added token treats in its own way.
TRICKY = [
    *"aabstmdSTLRE  \t\n\n\r\x0b\x00\x1c\x85\xa0\u2000\u3000\u180e\u200d''/.,-_<>=0179",
    *"²٣\U00011de0éÉßſǅʰ中の한กि\u0301\u0338\u0323\u212a\u037e\u1100\u1161\u11a8😀\U00020000\U0001d400",
    *["'s", "'re", "'LL", "'ve", " the", "The", "    ", "\r\n", "\n\n", "2024", "://", "*/"],
    *["<|endoftext|>", "<|endof", "<s>", "<mask>", "<|im_end|>"],
]


def random_text(rng: random.Random, length: int, pieces=TRICKY) -> str:
    """Draws from a few pieces only, so that runs and repeats are common."""
    return "".join(rng.choices(rng.sample(pieces, rng.randint(2, 12)), k=length))


@functools.cache
def translations() -> list[str]:
    """One document for each of about a hundred languages."""
    locales = Path(importlib.util.find_spec("django").origin).parent / "conf" / "locale"
    documents = []
    for catalog in sorted(locales.glob("*/LC_MESSAGES/django.po")):
        lines = catalog.read_text(encoding="utf-8").splitlines()
        quoted = (line.removeprefix("msgstr ") for line in lines)
        documents.append("\n".join(ast.literal_eval(q) for q in quoted if q.startswith('"')))
    assert len(documents) > 80
    return documents


@functools.cache
def source_code() -> list[str]:
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [path.read_text(encoding="utf-8") for path in itertools.islice(paths, 40)]


def real_documents() -> list[str]:
    return translations() + source_code()
