"""Fits on a Dask cluster of two worker processes on loopback."""

import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster
from support import HANG_SECONDS, generated

import inductdb

COMPARISON = "SELECT * EXCLUDE (seconds) FROM (COMPARE anneal, hider, c45 ON t REPEAT 2 BY FOLD)"


def answers(cluster=None):
    with inductdb.connect(cluster=cluster) as db:
        generated(db, "t", 400, "u(i, 0) x, u(i, 1) y, 'v' || i % 3 k", "x + y * u(i, 2) > 0.7")
        cards = db.execute("SELECT * EXCLUDE (seconds) FROM (COMPARE points ON t FOLDS 2)").rows
        return db.execute(COMPARISON).rows, repr(db.execute("LEARN RULES FROM t")), cards


@pytest.fixture
def patient(monkeypatch):
    """Wait for a scheduler that is there however long it takes to answer, as it may on a busy machine."""
    monkeypatch.setattr("inductdb.runtime.cluster._CONNECT_SECONDS", HANG_SECONDS)


@pytest.mark.usefixtures("patient")
def test_results_equal_the_local_ones_even_if_a_worker_is_killed():
    expected = answers()
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        address, process = next(iter(client.run(os.getpid).items()))
        with ThreadPoolExecutor() as pool:
            running = pool.submit(answers, cluster.scheduler_address)
            while not (running.done() or any("run_trial" in key for key in client.processing().get(address, ()))):
                time.sleep(0.01)
            assert not running.done(), running.result()
            os.kill(process, signal.SIGKILL)
            assert running.result() == expected


@pytest.mark.usefixtures("patient")
def test_a_worker_with_another_release_is_refused(monkeypatch):
    monkeypatch.setattr("inductdb.runtime.cluster.version", lambda _: "99.0")  # in this process only
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster,
        pytest.raises(inductdb.Error, match="install the same release"),
    ):
        answers(cluster.scheduler_address)


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("inductdb.runtime.cluster._CONNECT_SECONDS", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(inductdb.Error, match="cannot reach a Dask scheduler"):
            inductdb.connect(cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
