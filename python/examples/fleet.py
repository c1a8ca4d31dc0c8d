"""Watches a fleet on Dask: one Monitor per machine, batch after batch.

Each machine's monitor stays on the cluster as a future, and the next batch's task takes it from there. A task copies
the monitor before it pushes, because Dask may run a task again, and needs its inputs unchanged.
"""

import copy

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import reprocs

MACHINES, BATCHES, ROWS, SENSORS = 4, 3, 400, 16
State = tuple[reprocs.Monitor, reprocs.Result | None]


def read_batch(machine: int, batch: int) -> NDArray[np.float64]:
    """Stands in for a file or a database. In the last batch, a sensor of machine 2 goes wrong."""
    wiring = np.random.default_rng(machine).normal(size=(3, SENSORS))
    random = np.random.default_rng([machine, batch + 1])
    rows = random.normal(size=(ROWS, 3)) @ wiring + 0.05 * random.normal(size=(ROWS, SENSORS))
    if (machine, batch) == (2, BATCHES - 1):
        rows[100:200, 7] += 3
    return rows


def advance(state: State, machine: int, batch: int) -> State:
    monitor = copy.copy(state[0])
    return monitor, monitor.push(read_batch(machine, batch))


def result_of(state: State) -> reprocs.Result | None:
    return state[1]


def watch_fleet(client: Client) -> list[list[reprocs.Result]]:
    """Each batch's results, by machine. Only they come back; the monitors stay on the workers."""
    states = [(reprocs.Monitor(), None)] * MACHINES
    results = []
    for batch in range(BATCHES):
        states = [client.submit(advance, state, machine, batch, pure=False) for machine, state in enumerate(states)]
        results.append(client.gather(client.map(result_of, states)))
    return results


def local_cluster() -> LocalCluster:
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")


def main() -> None:
    with local_cluster() as cluster, Client(cluster) as client:
        for results in watch_fleet(client):
            for machine, result in enumerate(results):
                for event in result.events:
                    print(f"machine {machine}, row {event.began}: {event.type}", [each.name for each in event.channels])


if __name__ == "__main__":
    main()
