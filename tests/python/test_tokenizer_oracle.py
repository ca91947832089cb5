"""Our ids equal those of Hugging Face `tokenizers`."""

import itertools
import json
import random
import unicodedata

import pytest
import tokenizers
from tokenizers import AddedToken, Regex, models, normalizers
from tokenizers.pre_tokenizers import ByteLevel, Digits, Split

import texts
import zoo


@pytest.mark.parametrize("name", zoo.NAMES)
def test_real_and_random_text_on_each_simd_target(name, each_simd_target):
    rng = random.Random(name)
    documents = [*texts.real_documents(), ""]
    documents += [texts.random_text(rng, rng.choice([3, 10, 40, 150])) for _ in range(8000)]
    expected = zoo.load(name).expected(documents)
    for _ in each_simd_target():
        zoo.load(name).check(documents, expected)


@pytest.mark.parametrize("name", ["gpt2", "smollm2", "llama3", "qwen2", "o200k", "other-pattern"])
def test_every_code_point(name):
    """Each one meets a letter of either case, a digit, a space, punctuation and itself."""
    characters = iter(texts.ALL_CHARACTERS)
    documents = []
    while some := list(itertools.islice(characters, 2000)):
        assigned = unicodedata.category(some[0]) not in ("Cn", "Co") or some[0] < "\U00020000"
        context = "a{0}s {0}{0}T1{0}.{0}\n" if assigned else "a{0}"
        documents.append("".join(map(context.format, some)))
    zoo.load(name).check(documents)


@pytest.mark.parametrize(
    "pattern", [r"\w+", r"[\w]+", r"\d+|\p{Han}+|\p{Letter}+", r"[\p{P}\p{S}]+|[[:upper:]]+|.\b"]
)
def test_patterns_see_the_oracles_unicode_version(pattern):
    keep_matches = zoo.split_then_bytes(Split(Regex(pattern), "removed", invert=True))
    zoo.pair_of(zoo.trained(keep_matches)).check(["".join(texts.ALL_CHARACTERS[:0x33000])])


def test_nfc_on_every_decomposition_and_on_random_marks():
    pair = zoo.pair_of(zoo.trained(zoo.split_then_bytes(Split(" ", "isolated")), normalizers.NFC()))
    rng = random.Random(1)
    marks = [c for c in texts.ALL_CHARACTERS if unicodedata.category(c).startswith("M")]
    composed = [c for c in texts.ALL_CHARACTERS if unicodedata.normalize("NFD", c) != c]
    jamo = [chr(code) for code in range(0x1100, 0x1200)]
    words = [unicodedata.normalize("NFD", c) for c in composed]
    words += [f"a\u0345{mark}\u0334" for mark in marks]
    words += [f"\uac00{letter} \u1100{letter}" for letter in jamo]
    kinds = [marks, marks[:112], marks[:112], composed[:2200], jamo, "aeoαι"]
    words += ["".join(rng.choice(rng.choice(kinds)) for _ in range(5)) for _ in range(100_000)]
    pair.check(words)


@pytest.mark.parametrize(
    "behavior", ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
)
@pytest.mark.parametrize("invert", [False, True])
def test_split_behaviors(behavior, invert):
    rng = random.Random(2)
    documents = [texts.random_text(rng, 20) for _ in range(500)]
    for pattern in [" ", ".", Regex(r"\s"), Regex(r"[a-z]*"), Regex(r"^|(?=\d)"), Regex(zoo.QWEN2)]:
        steps = Digits(False), Split(pattern, behavior, invert=invert)
        for chosen in (steps, steps[1:]):
            pre_tokenizer = zoo.split_then_bytes(*chosen, prefix_space=len(chosen) == 2)
            zoo.pair_of(zoo.trained(pre_tokenizer)).check(documents)


@pytest.mark.parametrize("seed", range(12))
def test_added_tokens_with_every_flag(seed):
    rng = random.Random(seed)
    contents = ["<a>", "<a>b", "a>", "ab", "é", "e\u0301x", "x y", "中", "_", "K"]
    oracle = zoo.trained(
        ByteLevel(add_prefix_space=seed % 3 == 0), [None, normalizers.NFC()][seed % 2]
    )
    for content in rng.sample(contents, 6):
        flags = {
            flag: rng.random() < 0.4 for flag in ("single_word", "lstrip", "rstrip", "normalized")
        }
        oracle.add_tokens([AddedToken(content, **flags)])
    pieces = [
        *contents,
        " ",
        "  ",
        "\n",
        "\u3000",
        "a",
        "1",
        "²",
        ".",
        "\u0338",
        "\u212a",
        "e\u0301",
    ]
    documents = [texts.random_text(rng, 12, pieces) for _ in range(3000)]
    zoo.pair_of(oracle).check([*documents, "".join(documents) * 8])


def test_added_token_ids_follow_the_vocabulary_and_not_the_file():
    definition = json.loads(zoo.trained(ByteLevel(False)).to_str())
    template = definition["added_tokens"][0]
    for content, claimed in [("<b>", 50_000), ("a", 7), ("<c>", 3), ("<b>", 9)]:
        definition["added_tokens"].append(template | {"content": content, "id": claimed})
    zoo.pair_of(json.dumps(definition)).check(["<c>a<b><|endoftext|>"])


@pytest.mark.parametrize("options", [{}, {"unk_token": "?"}, {"unk_token": "?", "fuse_unk": True}])
def test_bytes_with_no_token_and_repeated_merges(options):
    vocabulary = {
        token: index for index, token in enumerate([*"ab?", "ab", "ba", "aa", "aab", "a?"])
    }
    merges = [("a", "b"), ("a", "a"), ("b", "a"), ("a", "b"), ("aa", "b"), ("a", "?")]
    oracle = tokenizers.Tokenizer(models.BPE(vocabulary, merges, **options))
    oracle.pre_tokenizer = ByteLevel(False)
    definition = json.loads(oracle.to_str())
    definition["model"]["merges"] = [" ".join(merge) for merge in merges]
    rng = random.Random(3)
    documents = [
        "".join(rng.choices("aaabbxé", k=rng.choice([1, 6, 62, 63, 200]))) for _ in range(2000)
    ]
    zoo.pair_of(json.dumps(definition)).check(documents)


@pytest.mark.parametrize("name", ["gpt2", "pythia", "o200k"])
def test_words_of_a_megabyte(name):
    rng = random.Random(4)
    alphabets = ["ACGT", "a", " ", "\n ", "7", "中文字の", "-=", "\u0301\u0323"]
    zoo.load(name).check(
        [
            "".join(rng.choices(letters, k=2**20 // len(letters[0].encode())))
            for letters in alphabets
        ]
    )


@pytest.mark.parametrize("name", zoo.NAMES)
def test_one_long_text_on_any_number_of_threads(name, monkeypatch):
    rng = random.Random(5)
    text = "".join(texts.random_text(rng, 30) for _ in range(25_000))
    pair = zoo.load(name)
    expected = pair.expected([text])
    for threads in ("1", "2", "7"):
        monkeypatch.setenv("FEEDMILL_THREADS", threads)
        pair.check([text], expected)
