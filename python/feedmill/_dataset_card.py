"""The YAML at the top of a dataset folder's README.md, which may say how to load the folder."""

import os
import re
from typing import Any

from feedmill.features import Features


def read_config(folder: str, name: str | None) -> dict[str, Any]:
    """The chosen configuration: `config_name`, and any `data_files`, `features` and options."""
    card = _read_card(folder)
    configs = {config["config_name"]: config for config in card.get("configs") or []}
    if name is None:
        defaults = [
            key for key, config in configs.items() if key == "default" or config.get("default")
        ]
        if len(configs) > 1 and not defaults:
            raise ValueError(f"{folder} has several configurations; name one of {list(configs)}")
        name = next(iter(defaults or configs), "default")
    if name not in (configs or ["default"]):
        raise ValueError(f"{folder} has no configuration {name!r}: {list(configs or ['default'])}")
    config = {"config_name": name, **configs.get(name, {})}
    for key in ("default", "description", "version"):
        config.pop(key, None)
    infos = card.get("dataset_info") or []
    for info in infos if isinstance(infos, list) else [infos]:
        if info.get("config_name", "default") == name and info.get("features"):
            config.setdefault("features", info["features"])
    if "features" in config:
        config["features"] = Features.from_dict(_fields(config["features"]))
    return config


def _read_card(folder: str) -> dict[str, Any]:
    path = os.path.join(folder, "README.md")
    if not os.path.isfile(path):
        return {}
    with open(path, encoding="utf-8", errors="replace") as file:
        header = re.match(r"\s*---\n(.*?)\n---\s*$", file.read(), re.DOTALL | re.MULTILINE)
    if header is None:
        return {}
    import yaml  # type: ignore[import-untyped]  # Comes with huggingface_hub.

    try:
        card = yaml.safe_load(header[1])
    except yaml.YAMLError as error:
        raise ValueError(f"{path} starts with YAML that cannot be read: {error}") from None
    return card if isinstance(card, dict) else {}


def _fields(entries: list[dict[str, Any]]) -> dict[str, Any]:
    return {str(entry["name"]): _feature(entry) for entry in entries}


def _feature(entry: Any) -> Any:
    """A feature in the card's notation, as it is in dataset_info.json."""
    if isinstance(entry, list):
        return _fields(entry)
    if isinstance(entry, str):
        if entry in ("json", "image", "audio", "video", "pdf"):
            return {"_type": entry.capitalize()}
        return {"_type": "Value", "dtype": entry}
    rest = {key: value for key, value in entry.items() if key != "name"}
    key = next(iter(rest))
    value = rest.pop(key)
    if key in ("dtype", "struct"):
        return _feature(value)
    kind = key.title().replace("_", "")
    if key in ("list", "large_list", "sequence"):
        return {"_type": kind, "feature": _feature(value), **rest}
    if key == "class_label" and isinstance(value["names"], dict):
        value = {"names": [value["names"][label] for label in sorted(value["names"], key=int)]}
    return {"_type": kind, **value}
