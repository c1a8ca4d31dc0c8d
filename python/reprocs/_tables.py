"""Turns what users hold into arrays of rows by channels, and results back."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Table = Any  # An array, or the pandas type that the rows came in.


def is_pandas(rows: object, name: str) -> bool:
    """pandas is optional, and whoever holds one of its objects has imported it."""
    return "pandas" in sys.modules and isinstance(rows, getattr(sys.modules["pandas"], name))


@dataclass(frozen=True)
class Labels:
    """Of a DataFrame, or of a Series that is one row."""

    index: Any
    columns: Any
    positions: list[int] | None = None
    """Each column's channel, where they are not in order."""

    def on_table(self, values: Array) -> Table:
        pandas = sys.modules["pandas"]
        if self.positions is not None:
            values = values[..., self.positions]
        if values.ndim == 1:
            return pandas.Series(values, index=self.columns, name=self.index[0], copy=False)
        return pandas.DataFrame(values, index=self.index, columns=self.columns, copy=False)

    def on_column(self, values: Array, name: str) -> Table:
        return sys.modules["pandas"].Series(values, index=self.index, name=name, copy=False)


def labels_of(rows: Table) -> Labels | None:
    if is_pandas(rows, "DataFrame"):
        return Labels(rows.index, rows.columns)
    if is_pandas(rows, "Series"):
        return Labels(sys.modules["pandas"].Index([rows.name], tupleize_cols=False), rows.index)
    return None


def in_order_of(names: Sequence[Hashable], values: Array, labels: Labels) -> tuple[Array, Labels]:
    """Matches the columns to the channels by name."""
    given = list(labels.columns)
    if given == list(names):
        return values, labels
    channel_of = {name: channel for channel, name in enumerate(names)}
    present = set(given)
    if present != channel_of.keys():
        absent, unknown = [name for name in names if name not in present], [n for n in given if n not in channel_of]
        raise ValueError(f"the columns are not those seen before: {absent[:5]} are absent, and {unknown[:5]} are new")
    if not len(given) == len(names) == len(present):
        raise ValueError("columns that share a name must keep their order")
    positions = [channel_of[name] for name in given]
    return values[..., np.argsort(positions)], Labels(labels.index, labels.columns, positions)


def with_nan(rows: Table) -> Table:
    """NaN for the gaps that NumPy cannot convert by itself: masked entries, and pandas' missing values."""
    if isinstance(rows, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(rows), np.nan, rows.data)
    if labels_of(rows) is None:
        return rows
    types = [(rows.name, rows.dtype)] if rows.ndim == 1 else list(rows.dtypes.items())
    for name, dtype in types:
        if dtype.kind in "Mmc":
            raise ValueError(f"the column {name!r} holds {dtype}, not real numbers; times belong in the index")
    if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for _, dtype in types):
        return rows
    try:
        return rows.astype(object).where(rows.notna(), np.nan).astype(np.float64)
    except TypeError as error:
        raise ValueError(f"the rows must hold numbers: {error}") from None


def as_array(rows: Table, dtype: DTypeLike | None = None) -> Array:
    """In `dtype`, or by default in float32 if the rows are, and else in float64. Copies only to convert."""
    values = np.asarray(with_nan(rows))
    if values.dtype.kind in "MmcV":
        raise ValueError(f"the rows hold {values.dtype}, not real numbers")
    if dtype is None:
        dtype = np.float32 if values.dtype == np.float32 else np.float64
    try:
        with np.errstate(over="raise"):
            return np.require(values, dtype, "A")
    except (TypeError, ArithmeticError) as error:
        raise ValueError(f"the rows must hold numbers that fit {np.dtype(dtype)}: {error}") from None


def as_matrix(rows: Table) -> Array:
    values = as_array(rows)
    if values.ndim != 2 or values.size == 0:
        raise ValueError(f"the table has shape {values.shape}, but must be rows by channels, and not empty")
    return values
