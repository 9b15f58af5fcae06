import socket
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice
from multiprocessing import get_context

import numpy as np
import pytest
import remote_tasks

import kempe
from kempe import BudgetError, InputError, KempeError, generators
from kempe.runtime import Runtime, executors, transfer

ARRAY = np.arange(10**5)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as running:
        yield running


@pytest.fixture(scope="module")
def client(cluster):
    with executors.connect(cluster.scheduler_address) as connected:
        yield connected


@pytest.fixture(
    scope="module", params=["threads", "processes", pytest.param("dask", marks=pytest.mark.slow)]
)
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client")
    elif request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    else:
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            yield pool


def test_results_come_in_order_with_their_progress(executor):
    runtime = Runtime(executor=executor, progress=remote_tasks.Tally())
    results = runtime.map(remote_tasks.entry, {"array": ARRAY, "offset": 5}, range(30))
    assert list(results) == list(range(5, 35))
    assert runtime.progress.work == 60
    assert list(runtime.map(remote_tasks.entry, None, [])) == []


def test_only_a_few_tasks_run_ahead(executor):
    results = Runtime(executor=executor).map(
        remote_tasks.entry, {"array": ARRAY, "offset": 0}, range(10**15)
    )
    assert list(islice(results, 3)) == [0, 1, 2]
    results.close()


def test_quick_tasks_go_in_groups_unless_their_costs_may_differ(executor, monkeypatch):
    sizes, submit = [], executors.Workers._submit
    monkeypatch.setattr(
        executors.Workers,
        "_submit",
        lambda *args: sizes.append(len(args[1].tasks)) or submit(*args),
    )
    job = remote_tasks.entry, {"array": ARRAY, "offset": 0}, range(100)
    assert list(Runtime(executor=executor).map(*job)) == list(range(100))
    assert len(sizes) < 40
    sizes.clear()
    assert dict(Runtime(executor=executor).as_finished(*job)) == {i: i for i in range(100)}
    assert set(sizes) == {1}


def test_each_worker_keeps_one_copy_of_an_array(executor):
    runtime, seen = Runtime(executor=executor), set()
    for offset in range(5):
        shared = {"array": ARRAY + 1, "offset": offset}
        seen.update(runtime.map(remote_tasks.whereabouts, shared, range(6)))
    assert len(seen) == len({process for process, _, _ in seen})
    assert all(writable for _, _, writable in seen)


def test_an_array_travels_at_most_once_for_each_worker(executor, monkeypatch):
    sent, copies = [], executors.Workers._copies
    monkeypatch.setattr(
        executors.Workers, "_copies", lambda *args: sent.append(copies(*args)) or sent[-1]
    )
    array = np.random.default_rng(1).integers(100, size=10**5)
    for offset in range(3):
        shared = {"array": array, "offset": offset}
        list(Runtime(executor=executor).map(remote_tasks.whereabouts, shared, range(8)))
    journeys = sum(len(piece) == array.nbytes for pieces in sent for piece in pieces.values())
    # A pool cannot be told which worker gets a task, so a copy can go astray.
    assert journeys == 0 if hasattr(executor, "scheduler") else 1 <= journeys <= 6


@pytest.mark.slow
def test_an_array_passes_the_scheduler_once_and_in_small_parts(client, monkeypatch):
    monkeypatch.setattr(executors, "_BYTES_IN_FLIGHT", 2**18)
    parts, run = [], client.run

    def watched(function, *arguments, **options):
        if function is transfer.receive_part:
            parts.append((len(arguments[-1]), len(options["workers"])))
        return run(function, *arguments, **options)

    monkeypatch.setattr(client, "run", watched)
    array = np.random.default_rng(2).integers(100, size=10**5)
    for offset in range(2):
        shared, tasks = {"array": array, "offset": offset}, range(0, array.size, 9999)
        found = Runtime(executor=client).map(remote_tasks.entry, shared, tasks)
        assert list(found) == (array[tasks] + offset).tolist()
    assert max(length * workers for length, workers in parts) == 2**18
    assert array.nbytes < sum(length for length, _ in parts) < array.nbytes + 2000


def test_a_piece_with_a_part_lost_is_still_missing():
    manifest, pieces = transfer.pack(ARRAY - 7)
    pickled, name = {manifest[0]: bytes(pieces[manifest[0]])}, manifest[1]
    data = bytes(pieces[name])
    transfer.receive_part(name, len(data), 1000, data[1000:])
    assert transfer.receive(manifest, pickled) == {name}
    transfer.receive_part(name, len(data), 0, data[:1000])
    assert np.array_equal(transfer.unpack(manifest, pickled)[1], ARRAY - 7)


def test_an_error_arrives_as_it_was_raised(executor):
    with pytest.raises(BudgetError, match="too hard") as raised:
        list(Runtime(executor=executor).map(remote_tasks.give_up, None, [7]))
    assert raised.value.best == 7


def test_samples_equal_the_local_ones(executor):
    grid = generators.grid(18, 18)
    local, remote = (
        kempe.sample(grid, 13, 600, method="cftp", seed=1, executor=where).array
        for where in (None, executor)
    )
    assert np.array_equal(local, remote)


@pytest.mark.slow
def test_a_count_equals_the_local_one(client):
    graph = generators.gnp(200, 4, seed=1)
    local, remote = (
        kempe.count(graph, 9, method="switching", seed=1, executor=where).interval
        for where in (None, client)
    )
    assert local == remote


@pytest.mark.slow
def test_a_killed_dask_worker_loses_nothing(client, tmp_path):
    shared = {"array": ARRAY, "offset": 0, "marker": tmp_path / "died"}
    results = Runtime(executor=client).map(remote_tasks.die_once, shared, range(40))
    assert list(islice(results, 11)) == list(range(11))
    assert shared["marker"].exists()
    # Its replacement joins with nothing in memory.
    client.wait_for_workers(2)
    assert list(results) == list(range(11, 40))


def test_a_pool_that_is_shut_down_is_a_clear_error():
    with ThreadPoolExecutor(1) as pool:
        pass
    with pytest.raises(KempeError, match="the executor failed"):
        list(Runtime(executor=pool).map(remote_tasks.give_up, None, [1]))


def test_workers_forget_old_objects():
    packed = [transfer.pack(ARRAY * factor) for factor in range(2, 7)]
    for manifest, pieces in packed:
        assert transfer.receive(manifest, pieces) == set()
    assert transfer.receive(packed[0][0], {})
    assert np.array_equal(transfer.unpack(packed[-2][0], {})[1], 5 * ARRAY)


@pytest.mark.parametrize("wrong", ["tcp://127.0.0.1:1", 4, ThreadPoolExecutor])
def test_other_things_are_not_executors(wrong):
    with pytest.raises(InputError, match="executor must be"):
        executors.check_executor(wrong)


@pytest.mark.slow
def test_the_command_line_takes_a_scheduler(cluster, kempe_cli):
    line = "sample grid:5x5 -q 13 -n 3 --method cftp --seed 1"
    remote = kempe_cli(f"{line} --scheduler {cluster.scheduler_address}")
    assert (remote.code, remote.out) == (0, kempe_cli(line).out)


def test_a_missing_scheduler_or_extra_is_a_clear_error(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        for wrong in (address, address.replace("tcp", "pigeon"), "127.0.0.1:port"):
            with pytest.raises(InputError, match="cannot reach"), executors.connect(wrong):
                pass
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match="cluster extra"), executors.connect(address):
            pass
