"""The package gives the command's results, and opens its states."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import reprocs

# The fills are regressed in single precision, and two builds round it differently.
assert_close = partial(np.testing.assert_allclose, rtol=1e-6, atol=1e-5)
SAMPLES = Path(__file__).parents[2] / "tests/io/samples"


def test_monitor(plant, track):
    outputs = {name: f"--{name.replace('_', '-')} {name}.npy" for name in ("filled", "cleaned", "low_rank", "sparse")}
    lines = track(plant.rows, " ".join(outputs.values()) + " --scores scores.npy --uncertainty errors.npy --events -")
    monitor = reprocs.Monitor()
    result = monitor.push(plant.rows)
    for name in [*outputs, "scores"]:
        assert_close(getattr(result, name), np.load(f"{name}.npy"), err_msg=name)
    assert_close(np.nan_to_num(result.uncertainty), np.load("errors.npy"))
    told = [(event["row"], event["type"]) for event in map(json.loads, lines.splitlines())]
    assert [(event.row, event.type) for event in result.events + monitor.finish()] == told
    assert (400, "outlier") in told


@pytest.mark.parametrize("options", [{}, {"method": "norst", "rank": 3, "train": 100, "threshold": 2}])
def test_decompose(plant, track, options):
    given = "".join(f" --{name} {value}" for name, value in options.items())
    track(plant.rows, "--offline --low-rank low_rank.npy --sparse sparse.npy --cleaned cleaned.npy" + given)
    parts = reprocs.decompose(plant.rows, **options)
    for name in ("low_rank", "sparse", "cleaned"):
        assert_close(getattr(parts, name), np.load(f"{name}.npy"), err_msg=name)


def test_imputer(plant, track):
    track(plant.rows, "--offline --filled filled.npy")
    assert_close(reprocs.Imputer().fit_transform(plant.rows), np.load("filled.npy"))


def test_anomaly_detector(plant, track):
    track(plant.rows[:390], "--state model")
    track(plant.rows[390:], "--state model --freeze --scores scores.npy")
    detector = reprocs.AnomalyDetector().fit(plant.rows[:390])
    assert_close(-detector.score_samples(plant.rows[390:]), np.load("scores.npy"))


@pytest.mark.parametrize("cut", [60, 520])
def test_a_state_goes_on_with_its_names(plant, track, cut):
    track(plant.frame[:cut], "--state model")
    monitor = reprocs.Monitor.load("model")
    track(plant.frame[cut:], "--state model --scores scores.npy")
    result = monitor.push(plant.frame[cut:].iloc[:, ::-1])
    assert_close(result.scores, np.load("scores.npy"))
    assert [event.channels[0].name for event in result.events if event.type == "fault_ended"] == ["pump3"]


def test_states_of_version_1_open():
    assert reprocs.Monitor.load(SAMPLES / "v1-command-cpca-590").rows == 590
    assert reprocs.Monitor.load(SAMPLES / "v1-Summarizer-330").summary().gaps == 33


def test_a_damaged_state_is_refused(tmp_path):
    for damaged in (b"", b"time,pump0\n" * 9, (SAMPLES / "v1-command-scored-60").read_bytes()[:-9]):
        (tmp_path / "model").write_bytes(damaged)
        with pytest.raises(ValueError, match="state"):
            reprocs.Monitor.load(tmp_path / "model")
