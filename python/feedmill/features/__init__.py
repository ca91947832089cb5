from typing import Any

from feedmill import _core

__all__ = ["Features"]


class Features(dict[str, Any]):
    @classmethod
    def _of_table(cls, table: _core.Table) -> "Features":
        raise NotImplementedError
