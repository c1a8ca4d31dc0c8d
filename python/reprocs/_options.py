"""The options that the classes and functions share, and what they ask of the native Monitor."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

import numpy as np

from . import _native
from ._tables import Array

Method = Literal["adaptive", "norst", "reprocs", "reprocs-cpca", "s-reprocs"]


class AdaptiveOptions(TypedDict, total=False):
    sensitivity: float | None
    memory: int | None
    patience: int | None


class PaperOptions(TypedDict, total=False):
    rank: int | None
    train: int | None
    window: int | None
    steps: int | None
    threshold: float | None
    noise_bound: float | None


class Options(AdaptiveOptions, PaperOptions, total=False):
    """Those of the command `reprocs track`. None leaves an option to the data."""

    method: Method
    max_rank: int | None
    period: int | None


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """Refuses an unknown option, and one that belongs to another method."""
    method = options.get("method", "adaptive")
    foreign = PaperOptions if method == "adaptive" else AdaptiveOptions
    for name, value in options.items():
        if name not in Options.__optional_keys__:
            raise TypeError(f"there is no option {name!r}")
        if value is not None and name in foreign.__optional_keys__:
            raise ValueError(f"{name} does not apply to the method {method!r}")
    return {**options, "method": method}


def new_monitor(rows: Array, options: Mapping[str, Any], **parts: bool) -> _native.Monitor:
    """For rows of this width and precision."""
    return _native.Monitor(rows.shape[-1], {**checked(options), **parts, "float32": bool(rows.dtype == np.float32)})


def wanted(*names: str) -> int:
    return sum(1 << _native.table_names.index(name) for name in names)
