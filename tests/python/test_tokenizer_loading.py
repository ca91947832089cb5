import json
import shutil

import pytest
import transformers
from tokenizers.pre_tokenizers import ByteLevel

import feedmill
import zoo


@pytest.fixture
def definition():
    return json.loads(zoo.trained(ByteLevel(False)).to_str())


@pytest.mark.parametrize("name", zoo.HUB)
def test_a_hub_model_has_the_eos_and_size_that_transformers_gives(name):
    ours = feedmill.Tokenizer.from_pretrained(zoo.HUB[name])
    theirs = transformers.AutoTokenizer.from_pretrained(zoo.HUB[name])
    assert (ours.eos_token_id, len(ours)) == (theirs.eos_token_id, len(theirs))


def test_a_bare_file_has_an_eos_only_if_it_has_one_special_token():
    assert (
        feedmill.Tokenizer.from_file(f"{zoo.hub_folder('gpt2')}/tokenizer.json").eos_token_id
        == 50256
    )
    assert (
        feedmill.Tokenizer.from_file(f"{zoo.hub_folder('roberta')}/tokenizer.json").eos_token_id
        is None
    )


@pytest.mark.parametrize(
    ("file", "config", "expected"),
    [
        ("tokenizer_config.json", {"eos_token": "<pad>", "sep_token": "</s>"}, 1),
        ("tokenizer_config.json", {"eos_token": None, "sep_token": "</s>"}, 2),
        ("special_tokens_map.json", {"eos_token": {"content": "<unk>"}}, 3),
        ("config.json", {"eos_token_id": 2}, 2),
        ("config.json", {"eos_token_id": 50256}, None),
        ("config.json", {"eos_token_id": [1, 2]}, None),
    ],
)
def test_a_folder_names_its_eos(tmp_path, write, file, config, expected):
    shutil.copy(f"{zoo.hub_folder('roberta')}/tokenizer.json", tmp_path)
    write(file, json.dumps(config))
    assert feedmill.Tokenizer.from_pretrained(tmp_path).eos_token_id == expected


@pytest.mark.parametrize(
    ("part", "change", "named"),
    [
        ("normalizer", {"type": "Sparkle"}, "normalizer 'Sparkle'"),
        ("pre_tokenizer", {"type": "Shred"}, "pre-tokenizer 'Shred'"),
        ("model", {"type": "Guesswork"}, "model 'Guesswork'"),
        ("model", {"dropout": 0.1}, "dropout"),
    ],
)
def test_a_component_that_we_lack_is_named(definition, write, part, change, named):
    definition[part] = (definition[part] or {}) | change
    with pytest.raises(NotImplementedError, match=f"odd.json: .*{named}"):
        feedmill.Tokenizer.from_file(write("odd.json", json.dumps(definition)))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"merges": [["a", "\u2603"]]}, "not in the vocabulary"),
        ({"merges": [7]}, "not a pair"),
        ({"vocab": {"a": -1}}, "the id of 'a'"),
        ({"vocab": None}, "'vocab' is missing"),
    ],
)
def test_a_broken_definition_is_an_error_that_names_the_file(definition, write, change, problem):
    definition["model"] |= change
    with pytest.raises(ValueError, match=f"broken.json: .*{problem}"):
        feedmill.Tokenizer.from_file(write("broken.json", json.dumps(definition)))


def test_missing_and_cut_off_files(tmp_path, write):
    with pytest.raises(ValueError, match=r"cut\.json: not valid JSON"):
        feedmill.Tokenizer.from_file(write("cut.json", '{"model": {'))
    with pytest.raises(FileNotFoundError, match=r"tokenizer\.json"):
        feedmill.Tokenizer.from_pretrained(tmp_path)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        feedmill.Tokenizer.from_pretrained(tmp_path / "nowhere")
    with pytest.raises(FileNotFoundError, match="not/a/name"):
        feedmill.Tokenizer.from_pretrained("not/a/name")
