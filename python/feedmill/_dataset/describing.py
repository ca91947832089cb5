from typing import Any

from feedmill._dataset.base import DatasetBase


def _from_info(name: str) -> Any:
    return property(lambda self: getattr(self._info, name), doc=f"The same as `info.{name}`.")


class Describing(DatasetBase):
    builder_name = _from_info("builder_name")
    citation = _from_info("citation")
    config_name = _from_info("config_name")
    dataset_size = _from_info("dataset_size")
    description = _from_info("description")
    download_checksums = _from_info("download_checksums")
    download_size = _from_info("download_size")
    homepage = _from_info("homepage")
    license = _from_info("license")
    size_in_bytes = _from_info("size_in_bytes")
    supervised_keys = _from_info("supervised_keys")
    version = _from_info("version")
