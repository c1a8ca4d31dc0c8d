import re
from pathlib import Path

import pytest
from distributed import Client
from numpy.testing import assert_array_equal

import reprocs

ROOT = Path(__file__).parents[2]


def test_a_fleet_on_dask_gives_the_results_of_a_serial_run(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python/examples")
    import fleet

    with fleet.local_cluster() as cluster, Client(cluster) as client:
        batches = fleet.watch_fleet(client)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    for machine in range(fleet.MACHINES):
        monitor = reprocs.Monitor()
        for batch, results in enumerate(batches):
            serial = monitor.push(fleet.read_batch(machine, batch))
            assert_array_equal(results[machine].scores, serial.scores)
            assert_array_equal(results[machine].cleaned, serial.cleaned)
            assert results[machine].events == serial.events
    assert [event.channels[0].name for event in batches[-1][2].events if event.type == "fault_began"] == [7]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_code_in_the_docs_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec(compile("\n".join(blocks), page, "exec"), {})
