"""A first look at a result. It needs matplotlib."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from ._result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(result: Result, channels: int = 3) -> "Figure":
    """Draws the score against its threshold, and below it the channels that events name most, each with its fit."""
    from matplotlib import pyplot

    scores, filled, fit = result.scores, result.filled, result.low_rank
    if np.ndim(scores) == 0:
        raise ValueError("plot needs the result of many rows")
    labelled = hasattr(filled, "columns")
    time = scores.index if labelled else np.arange(len(scores))
    named = Counter((each.name, each.channel) for event in result.events for each in event.channels[:1])
    shown = [pair for pair, _ in named.most_common(channels)]

    height = 2 + 1.5 * len(shown)
    figure, axes = pyplot.subplots(1 + len(shown), sharex=True, squeeze=False, figsize=(10, height), layout="tight")
    axes[0, 0].plot(time, scores, linewidth=0.8, label="score")
    axes[0, 0].plot(time, result.thresholds, "--", color="tab:red", linewidth=0.8, label="threshold")
    axes[0, 0].legend(loc="upper left")
    for panel, (name, channel) in zip(axes[1:, 0], shown, strict=True):
        for table, label in ((filled, "reading"), (fit, "expected")):
            panel.plot(time, table[name] if labelled else table[:, channel], linewidth=0.8, label=label)
        panel.set_ylabel(str(name), parse_math=False)
        panel.legend(loc="upper left")
    return figure
