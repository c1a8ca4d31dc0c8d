import os
import subprocess
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

os.environ["MPLBACKEND"] = "agg"


@dataclass
class Plant:
    """16 sensors of rank 3, with a spike at row 400, a fault in rows 500 to 559, and gaps."""

    truth: np.ndarray
    rows: np.ndarray
    frame: pd.DataFrame
    noise = 0.02


@pytest.fixture
def plant():
    random = np.random.default_rng(5)
    truth = random.normal(size=(800, 3)) @ random.normal(size=(3, 16)) + random.normal(size=16)
    rows = truth + Plant.noise * random.normal(size=truth.shape)
    rows[400, 7] += 10
    rows[500:560, 3] += 5
    rows[9::20, 11] = np.nan
    index = pd.date_range("2026-03-01", periods=len(rows), freq="min", name="time")
    return Plant(truth, rows, pd.DataFrame(rows, index, [f"pump{i}" for i in range(16)]))


@pytest.fixture
def track(tmp_path, monkeypatch):
    """Runs `reprocs track` in a folder of the test's own, and returns its standard output."""
    monkeypatch.chdir(tmp_path)

    def run(table, arguments):
        name = "table.csv" if isinstance(table, pd.DataFrame) else "table.npy"
        table.to_csv(name) if name == "table.csv" else np.save(name, table)
        command = [os.environ["REPROCS_COMMAND"], "track", name, *arguments.split()]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run
