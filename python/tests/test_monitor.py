import copy
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import reprocs


def test_one_row_and_many_agree_across_pickles(plant):
    whole = reprocs.Monitor().push(plant.rows)
    monitor, events = reprocs.Monitor(), []
    for number, row in enumerate(plant.rows):
        if number % 70 == 0:
            monitor = pickle.loads(pickle.dumps(monitor))
        result = monitor.push(row)
        events += result.events
        assert not np.isnan(result.filled).any()
        if monitor.ready:
            assert result.scores == whole.scores[number]
            assert_array_equal(result.cleaned, whole.cleaned[number])
    assert events == whole.events


def test_a_frame_keeps_its_labels_and_is_matched_by_name(plant):
    whole = reprocs.Monitor().push(plant.frame)
    monitor = reprocs.Monitor()
    monitor.push(plant.frame[:402])
    shuffled = plant.frame[402:-1].sample(frac=1, axis="columns", random_state=1)
    result = pickle.loads(pickle.dumps(monitor.push(shuffled)))
    pd.testing.assert_frame_equal(result.filled, whole.filled.loc[shuffled.index, shuffled.columns])
    pd.testing.assert_series_equal(result.scores, whole.scores[402:-1])
    pd.testing.assert_series_equal(monitor.push(plant.frame.iloc[-1][::-1]).cleaned, whole.cleaned.iloc[-1][::-1])

    events = result.events.to_frame()
    spike = events[events.type == "outlier"].iloc[0]
    assert (spike.row, spike.timestamp, spike.channels) == (400, plant.frame.index[400], ["pump7"])
    assert spike.value - spike.expected == pytest.approx(10, abs=0.2)
    assert list(reprocs.Events().to_frame().columns) == list(events.columns)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda rows: rows[::-1].copy()[::-1],
        lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
        lambda rows: np.hstack([rows, rows])[:, :16],
        lambda rows: rows.astype(">f8"),
        lambda rows: np.frombuffer(b"x" + rows.tobytes(), offset=1).reshape(rows.shape),
        lambda rows: np.ma.array(np.nan_to_num(rows), mask=np.isnan(rows)),
        lambda rows: np.where(np.isnan(rows), None, rows).tolist(),
        lambda rows: pd.DataFrame(rows).astype("Float64"),
        lambda rows: pd.DataFrame(np.where(np.isnan(rows), pd.NA, rows)),
    ],
)
def test_every_layout_and_kind_of_gap_is_read_alike(plant, convert):
    monitor = reprocs.Monitor()
    monitor.push(plant.rows[:300])
    assert_array_equal(copy.copy(monitor).push(convert(plant.rows[300:])).filled, monitor.push(plant.rows[300:]).filled)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_contiguous_rows_are_not_copied(plant, dtype, order):
    rows = np.array(np.tile(plant.rows, (4, 1)), dtype, order=order)
    rows.flags.writeable = False
    tracemalloc.start()
    result = reprocs.Monitor().push(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 10
    assert result.filled.dtype == dtype


@pytest.mark.parametrize("seen", [50, 300])
def test_bad_input_changes_nothing(plant, seen):
    monitor = reprocs.Monitor()
    monitor.push(plant.frame[:seen].astype(np.float32))
    before = pickle.dumps(monitor)
    for rows, message in [
        (np.vstack([np.tile(plant.rows, (12, 1)), np.full(16, np.inf)]), "infinite"),
        (np.full(16, 1e300), "float32"),
        (np.zeros(5), "16 channels"),
        (np.zeros((2, 2, 16), np.float32), "axes"),
        (np.zeros(16, complex), "real numbers"),
        (["a"] * 16, "convert"),
        (None, "shape"),
        (plant.frame["pump0"], "to_frame"),
        (plant.frame.reset_index(), "'time' holds datetime"),
        (plant.frame.rename(columns={"pump2": "valve"}), "'pump2'.* absent.*'valve'.* new"),
    ]:
        with pytest.raises(ValueError, match=message):
            monitor.push(rows)
        assert pickle.dumps(monitor) == before


def test_bad_options_are_refused():
    with pytest.raises(TypeError, match="sensitivty"):
        reprocs.Monitor(sensitivty=2)
    for options, message in [
        ({"rank": 3}, "does not apply"),
        ({"method": "pca"}, "must be adaptive"),
        ({"sensitivity": 9}, "sensitivity is 9"),
        ({"period": "day"}, "period cannot be 'day'"),
    ]:
        with pytest.raises(ValueError, match=message):
            reprocs.Monitor(**options).push(np.zeros(4))


def test_a_frozen_monitor_starts_over(plant):
    monitor = reprocs.Monitor()
    with pytest.raises(ValueError, match="no rows"):
        monitor.freeze()
    monitor.push(plant.frame[:390])
    events = monitor.freeze().start_over().push(plant.frame[450:]).events
    assert [event.began for event in events if event.type == "fault_began"] == [50]
    assert (monitor.summary().rows, monitor.summary().rank) == (350, 3)


def test_plot_shows_the_channels_to_blame(plant):
    figure = reprocs.plot(reprocs.Monitor().push(plant.frame))
    assert {"pump3", "pump7"} <= {panel.get_ylabel() for panel in figure.axes}
    figure.canvas.draw()
