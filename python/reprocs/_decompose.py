"""Splitting a whole table at once."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from . import _native
from ._options import Options, new_monitor, wanted
from ._tables import Array, Table, as_matrix, labels_of


@dataclass(frozen=True)
class Decomposition:
    low_rank: Table
    """The fit, free of outliers and noise."""
    sparse: Table
    """The outliers, and 0 elsewhere."""
    cleaned: Table
    """The table with its outliers and gaps replaced."""
    changes: list[int]
    """The rows where the subspace is thought to have changed."""


@dataclass(frozen=True)
class AltProjResult:
    low_rank: Table
    sparse: Table
    components: Array
    """Orthonormal rows that span the fit."""
    noise: float
    """The standard deviation of what neither part explains."""


def _labelled_like(table: Table, values: Array) -> Table:
    labels = labels_of(table)
    return labels.on_table(values) if labels else values


def decompose(X: Table, **options: Unpack[Options]) -> Decomposition:
    """Splits a table whose rows are time and whose subspace may change, as `reprocs track --offline` does."""
    rows = as_matrix(X)
    monitor = new_monitor(rows, options, scores=False)
    batch = monitor.push_offline(rows, wanted("cleaned", "low_rank", "sparse"))
    cleaned, low_rank, sparse = (_labelled_like(X, part) for part in np.split(batch.tables, 3))
    return Decomposition(low_rank, sparse, cleaned, batch.changes)


def alt_proj(
    X: Table, *, rank: int | None = None, max_iterations: int | None = None, tolerance: float | None = None
) -> AltProjResult:
    """Robust PCA of a table with one subspace, by alternating projections. `rank` is an upper limit."""
    options = {"rank": rank, "max_iterations": max_iterations, "tolerance": tolerance}
    low_rank, sparse, components, noise = _native.alt_proj(as_matrix(X), options)
    return AltProjResult(_labelled_like(X, low_rank), _labelled_like(X, sparse), components, noise)
