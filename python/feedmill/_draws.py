"""Seeded row orders. They are drawn with numpy, call for call as `datasets` draws them, so that a
seed gives the same rows in both."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from feedmill import _core

if TYPE_CHECKING:
    from numpy.random import Generator
    from numpy.typing import NDArray

_MERSENNE_WORDS = 624


def generator_for(seed: int | None, generator: "Generator | None") -> "Generator":
    """With neither, the seed comes from numpy's global state, so that `set_seed` decides it."""
    import numpy as np

    if generator is not None:
        if not isinstance(generator, np.random.Generator):
            raise ValueError(f"generator must be a numpy.random.Generator, not {generator!r}")
        return generator
    if seed is None:
        state: Any = np.random.get_state()
        seed = state[1][state[2] % _MERSENNE_WORDS]
        np.random.random()
    return np.random.default_rng(seed)


def permutation(generator: "Generator", rows: int) -> _core.RowIndex:
    return _core.RowIndex.sharing(generator.permutation(rows))


def split(
    generator: "Generator", rows: int, train: int, test: int
) -> tuple[_core.RowIndex, _core.RowIndex]:
    """The train rows and the test rows."""
    order = generator.permutation(rows)
    return _core.RowIndex.sharing(order[test : test + train]), _core.RowIndex.sharing(order[:test])


def stratified_split(
    generator: "Generator", table: _core.Table, column: str, train: int, test: int
) -> tuple[_core.RowIndex, _core.RowIndex]:
    """As split(), with each class of `column` in both parts in proportion."""
    import numpy as np

    by_class, starts = _core.rows_by_class(table, column)
    sizes = np.diff(starts)
    if sizes.min() < 2:
        raise ValueError(f"cannot stratify by {column!r}: one of its classes has only 1 member")
    for name, size in (("train_size", train), ("test_size", test)):
        if size < len(sizes):
            raise ValueError(f"{name} is {size} rows, fewer than the {len(sizes)} classes")

    train_quotas = _quotas(generator, sizes, train)
    test_quotas = _quotas(generator, sizes - train_quotas, test)
    train_parts, test_parts = [], []
    for label, (start, end) in enumerate(itertools.pairwise(starts)):
        members = start + generator.permutation(end - start)
        train_parts.append(members[: train_quotas[label]])
        test_parts.append(members[train_quotas[label] :][: test_quotas[label]])
    train_rows, test_rows = (
        by_class.select(_core.RowIndex.sharing(generator.permutation(np.concatenate(parts))))
        for parts in (train_parts, test_parts)
    )
    return train_rows, test_rows


def _quotas(generator: "Generator", sizes: "NDArray[Any]", total: int) -> "NDArray[Any]":
    """Shares of `total` in proportion to `sizes`: by largest remainder, with ties drawn."""
    import numpy as np

    remainders, whole = np.modf(total * sizes / sizes.sum())
    quotas: NDArray[Any] = whole.astype(np.int64)
    for remainder in np.unique(remainders)[::-1]:
        missing = total - quotas.sum()
        if missing <= 0:
            break
        tied = np.flatnonzero(remainders == remainder)
        quotas[generator.choice(tied, size=min(len(tied), missing), replace=False)] += 1
    return quotas


def interleave(
    interleaver: _core.Interleaver, probabilities: Sequence[float], seed: int | None
) -> None:
    """Draws sources until the mix ends."""
    import numpy as np

    interleaver.check_probabilities([float(chance) for chance in probabilities])
    generator = np.random.default_rng(seed)
    # The draws are the same however many are asked for at a time.
    while interleaver.take_drawn(generator.choice(len(probabilities), 8192, p=probabilities)):
        pass
