"""The tokenizers under test, each beside its oracle: real ones, and ones trained here."""

import functools
import json
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tokenizers
from tokenizers import Regex, models, normalizers, trainers
from tokenizers.pre_tokenizers import ByteLevel, Digits, Sequence, Split

import feedmill
import texts
from feedmill import _hub

HUB = {
    "gpt2": "openai-community/gpt2",
    "roberta": "FacebookAI/roberta-base",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "pythia": "EleutherAI/pythia-70m",
}

_CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SPACES = r"|\s*[\r\n]+|\s+(?!\S)|\s+"
LLAMA3 = _CONTRACTIONS + "|" + _LEAD + r"\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*" + _SPACES
QWEN2 = LLAMA3.replace("{1,3}", "")
QWEN35 = QWEN2.replace(r"\p{L}+", r"[\p{L}\p{M}]+").replace(r"\s\p{L}", r"\s\p{L}\p{M}")
O200K = (
    f"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTIONS}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTIONS}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*" + _SPACES
)
TEKKEN = O200K.replace(_CONTRACTIONS + "?", "").replace("{1,3}", "")


def split_then_bytes(*steps, prefix_space=False):
    return Sequence([*steps, ByteLevel(add_prefix_space=prefix_space, use_regex=False)])


def _isolating(*patterns):
    return split_then_bytes(*(Split(Regex(pattern), "isolated") for pattern in patterns))


_VARIANTS = {
    "llama3": {"pre_tokenizer": _isolating(LLAMA3), "ignore_merges": True, "first_id": 70_000},
    "qwen2": {"pre_tokenizer": _isolating(QWEN2), "normalizer": normalizers.NFC()},
    "qwen35": {"pre_tokenizer": _isolating(QWEN35), "normalizer": normalizers.NFC()},
    "o200k": {"pre_tokenizer": _isolating(O200K), "ignore_merges": True},
    "tekken": {"pre_tokenizer": _isolating(TEKKEN)},
    "inverted": {"pre_tokenizer": split_then_bytes(Split(Regex(LLAMA3), "removed", invert=True))},
    "prefix-space": {"pre_tokenizer": ByteLevel(add_prefix_space=True)},
    "digits-o200k": {
        "pre_tokenizer": split_then_bytes(Digits(True), Split(Regex(O200K), "isolated"))
    },
    "other-pattern": {"pre_tokenizer": _isolating(r"\p{N}{1,3}", r"[一-龥ぁ-ヿ]+", r" ?\w+|\s+$")},
}
NAMES = [*HUB, *_VARIANTS]


@dataclass
class Pair:
    ours: feedmill.Tokenizer
    oracle: tokenizers.Tokenizer

    def expected(self, documents):
        return [e.ids for e in self.oracle.encode_batch_fast(documents, add_special_tokens=False)]

    def check(self, documents, expected=None):
        for text, ids in zip(documents, expected or self.expected(documents), strict=True):
            same = self.ours.encode(text, add_special_tokens=False) == ids
            assert same, ascii(text[:200])


@functools.cache
def hub_folder(name):
    return _hub.download_tokenizer(HUB[name], revision=None, token=None)


@functools.cache
def _trained_model():
    """Trained with no splitting, so that its merges span word ends and any wrong split shows."""
    tokenizer = tokenizers.Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = split_then_bytes()
    rng = random.Random(0)
    lines = [line for text in texts.real_documents() for line in text.splitlines(True)[::12]]
    lines += [texts.random_text(rng, 12) for _ in range(30_000)]
    trainer = trainers.BpeTrainer(
        vocab_size=12_000, initial_alphabet=ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator(lines, trainer)
    return json.loads(tokenizer.to_str())["model"]


def trained(pre_tokenizer, normalizer=None, first_id=0, ignore_merges=False):
    """An oracle with the trained vocabulary, whose ids start at `first_id`."""
    model = _trained_model()
    vocabulary = {f"\u2603{index}": index for index in range(first_id)}
    vocabulary |= {token: first_id + index for token, index in model["vocab"].items()}
    merges = [tuple(merge) for merge in model["merges"]]
    if ignore_merges:  # Leaves tokens that only a whole word can reach.
        merges = merges[:-3000]
    oracle = tokenizers.Tokenizer(models.BPE(vocabulary, merges, ignore_merges=ignore_merges))
    oracle.pre_tokenizer = pre_tokenizer
    oracle.normalizer = normalizer
    oracle.add_special_tokens(["<|endoftext|>"])
    return oracle


def pair_of(definition):
    """Both libraries' tokenizers for a tokenizer.json, given as text or as an oracle."""
    text = definition if isinstance(definition, str) else definition.to_str()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.json")
        path.write_text(text, encoding="utf-8")
        return Pair(feedmill.Tokenizer.from_file(path), tokenizers.Tokenizer.from_str(text))


def load(name):
    """A new pair, whose word cache is empty."""
    if name in _VARIANTS:
        return pair_of(trained(**_VARIANTS[name]))
    oracle = tokenizers.Tokenizer.from_file(f"{hub_folder(name)}/tokenizer.json")
    return Pair(feedmill.Tokenizer.from_pretrained(hub_folder(name)), oracle)
