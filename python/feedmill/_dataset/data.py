from typing import Any


class Data:
    """What `Dataset.data` is: it acts as the pyarrow table that it holds in `table`."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __getattr__(self, name: str) -> Any:
        if name == "table" or name.startswith("__"):  # Asked of an empty object by pickle and copy.
            raise AttributeError(name)
        found = getattr(self.table, name)
        if not callable(found):
            return found

        def call(*args: Any, **kwargs: Any) -> Any:
            result = found(*map(_bare, args), **kwargs)
            return Data(result) if isinstance(result, type(self.table)) else result

        return call

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.table.__arrow_c_stream__(requested_schema)

    def __getitem__(self, key: Any) -> Any:
        return self.table[key]

    def __len__(self) -> int:
        return len(self.table)

    def __eq__(self, other: object) -> bool:
        return bool(self.table == _bare(other))

    def __repr__(self) -> str:
        return repr(self.table)


def _bare(value: object) -> object:
    return value.table if isinstance(value, Data) else value
