"""Fetching a model's tokenizer from the Hugging Face Hub."""

import os


def download_tokenizer(name: str, revision: str | None, token: str | bool | None) -> str:
    """Return a local folder with the tokenizer's files. What was fetched once is found offline."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        definition = hf_hub_download(name, "tokenizer.json", revision=revision, token=token)
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise FileNotFoundError(
            f"{name} is neither a folder nor a model on the Hugging Face Hub that you can read"
        ) from error
    except errors.LocalEntryNotFoundError as error:
        raise FileNotFoundError(
            f"{name} is not a folder, and the Hugging Face Hub did not answer with its "
            "tokenizer.json; check the name and your connection"
        ) from error
    except errors.EntryNotFoundError as error:
        raise FileNotFoundError(f"{name} has no tokenizer.json on the Hugging Face Hub") from error

    # The folder is named for the commit. Asked for that, the client needs no network for a file
    # that it has, or knows to be absent.
    folder = os.path.dirname(definition)
    commit = os.path.basename(folder)
    for config in ("tokenizer_config.json", "special_tokens_map.json", "config.json"):
        try:
            hf_hub_download(name, config, revision=commit, token=token)
        except errors.EntryNotFoundError as error:
            # The first has the last word on the end-of-text token, so its absence must be sure.
            unknown = isinstance(error, errors.LocalEntryNotFoundError) and (
                try_to_load_from_cache(name, config, revision=commit) is None
            )
            if unknown and config == "tokenizer_config.json":
                raise OSError(f"cannot fetch {config} of {name}; check your connection") from error
    return folder
