"""One dataset from several."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from feedmill import _core, _draws
from feedmill._dataset import Dataset
from feedmill.info import DatasetInfo

if TYPE_CHECKING:
    from feedmill.splits import NamedSplit

__all__ = ["concatenate_datasets", "interleave_datasets"]


def concatenate_datasets(
    dsets: Sequence[Dataset],
    info: DatasetInfo | None = None,
    split: "NamedSplit | None" = None,
    axis: int = 0,
) -> Dataset:
    """A view of the rows of all datasets or, with `axis=1`, of their columns.

    Datasets with no rows are left out. A column that a dataset lacks is None in its rows; any
    other difference between features is an error.
    """
    dsets = _checked(dsets)
    if axis not in (0, 1):
        raise ValueError(f"axis must be 0 or 1, not {axis!r}")
    parts = [dataset for dataset in dsets if len(dataset) > 0] or dsets[:1]
    tables = [part._table for part in parts]
    if axis == 0:
        on_disk = next((part for part in parts if part._table.cache_dir is not None), parts[0])
        table = _core.concatenate_rows(tables, on_disk._destination())
    else:
        table = _core.join_columns(tables)

    joined = Dataset._of(
        table, info or DatasetInfo.from_merge([part.info for part in parts]), split
    )
    if info is not None and info.features is not None and info.features != joined.features:
        joined = joined.cast(info.features)
    first = parts[0]
    if all(part.format == first.format for part in parts):
        joined.set_format(
            first._format_type,
            first._format_columns,
            first._output_all_columns,
            **first._format_kwargs,
        )
    return joined


def interleave_datasets(
    datasets: Sequence[Dataset],
    probabilities: Sequence[float] | None = None,
    seed: int | None = None,
    info: DatasetInfo | None = None,
    split: "NamedSplit | None" = None,
    stopping_strategy: Literal[
        "first_exhausted", "all_exhausted", "all_exhausted_without_replacement"
    ] = "first_exhausted",
) -> Dataset:
    """A view that takes a row from each dataset in turn, or from one drawn with `probabilities`.

    It ends when the first dataset does, or when all have. Those that end early then start again,
    unless the strategy is "all_exhausted_without_replacement".
    """
    datasets = _checked(datasets)
    strategies = _core.Stopping.__members__
    if stopping_strategy not in strategies:
        raise ValueError(
            f"stopping_strategy must be one of {list(strategies)}, not {stopping_strategy!r}"
        )
    joined = concatenate_datasets(datasets, info, split)
    lengths = [len(dataset) for dataset in datasets]
    interleaver = _core.Interleaver(lengths, strategies[stopping_strategy])
    if probabilities is None:
        interleaver.take_in_turn()
    else:
        _draws.interleave(interleaver, probabilities, seed)
    return joined._derive(_core.select_rows(joined._table, interleaver.finish()))


def _checked(datasets: Sequence[Dataset]) -> list[Dataset]:
    datasets = list(datasets)
    if not datasets:
        raise ValueError("the list of datasets is empty")
    for position, dataset in enumerate(datasets):
        if isinstance(dataset, dict):
            raise ValueError(f"item {position} has the splits {list(dataset)}; choose one of them")
        if not isinstance(dataset, Dataset):
            kind = type(dataset)
            raise ValueError(
                f"item {position} is a {kind.__module__}.{kind.__name__}, not a feedmill.Dataset"
            )
    return datasets
