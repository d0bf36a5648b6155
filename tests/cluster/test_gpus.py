"""The Ray that the tests share counts one GPU, which no torch can use."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import ray
import ray.data
import torch

from clinsts import ClinstsError, deduplicate
from clinsts.cluster import gpus, train_workers, waiting
from clinsts.cluster.gpus import Placement, choose_placement, place, private_gpus, reserved_device
from clinsts.cluster.model_actors import count_places
from clinsts.cluster.nodes import Node, live_nodes
from clinsts.cluster.ray_data import open_ray_data
from clinsts.models import devices
from clinsts.storage.location import Location
from clinsts.training.job import Compute
from tests.cluster.clusters import wait_until
from tests.conftest import UNUSABLE_GPU
from tests.corpora import REWORDED, chart, write_notes

GIB = 1 << 30
GOOD, BAD = Node("aaaaaaaa", "10.0.0.1", 8, 4), Node("bbbbbbbb", "10.0.0.2", 8, 2)


@contextmanager
def gpu_taken():
    group = ray.util.placement_group([{"GPU": 1}])
    assert group.wait(60)
    try:
        wait_until(lambda: "GPU" not in ray.available_resources())
        yield
    finally:
        ray.util.remove_placement_group(group)
    wait_until(lambda: ray.available_resources().get("GPU") == 1)


def test_by_default_nodes_with_unusable_gpus_are_avoided_and_if_asked_for_refused(caplog):
    assert choose_placement(None, [GOOD], {}) == choose_placement("cuda", [GOOD], {}) == Placement(True, 4)
    assert choose_placement(None, [], {}) == Placement(False)
    assert choose_placement("cuda", [], {}) == Placement(True, 0)  # they may start on demand
    assert caplog.messages == []
    assert choose_placement(None, [GOOD, BAD], {BAD: "too old."}) == Placement(True, 4, (BAD.id,))
    assert caplog.messages == ["The GPUs of node 10.0.0.2 (bbbbbb) cannot be used: too old."]
    with pytest.raises(ClinstsError, match=r"on node 10.0.0.2 \(bbbbbb\), too old"):
        choose_placement("cuda", [GOOD, BAD], {BAD: "too old."})


@pytest.mark.parametrize(
    ("resources", "placement", "expected"),
    [
        ({"CPU": 64, "GPU": 6, "memory": 256 * GIB}, Placement(True, 4), 4),
        ({"CPU": 64, "GPU": 4, "memory": 256 * GIB}, Placement(False), 64),
        ({"CPU": 64, "memory": 20 * GIB}, Placement(False), 10),
        ({"CPU": 1, "memory": GIB}, Placement(False), 1),
        ({"memory": 8 * GIB}, Placement(True), 1),
    ],
)
def test_model_actors_fit_the_cluster(resources, placement, expected):
    assert count_places(resources, placement) == expected


def test_a_gpu_that_ray_counts_and_torch_cannot_use_is_left_with_a_warning(ray_cluster, caplog):
    assert ray.cluster_resources()["GPU"] == 1
    assert place(None) == Placement(gpu=False)
    assert "cannot be used: no NVIDIA driver shows a GPU" in caplog.text
    assert caplog.messages[-1] == "Using CPUs instead."


def test_if_it_was_asked_for_it_is_refused_before_any_stage(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("clinsts.cluster.ray_data.RayData.map", None)
    source = write_notes(tmp_path / "notes.parquet", chart("p", REWORDED))
    with pytest.raises(ClinstsError, match=r"'cuda' was asked for, but cannot be used: on node 127.0.0.1"):
        deduplicate(source, tmp_path / "out", device="cuda", address=ray_cluster)
    with pytest.raises(ClinstsError, match="on a cluster Ray hands out the GPUs"):
        deduplicate(source, tmp_path / "out", device="cuda:1", address=ray_cluster)
    assert not (tmp_path / "out").exists()
    with pytest.raises(ClinstsError, match="cannot be used: on node"):
        train_workers.check_cluster(Compute(gpu=True), cpus=1)


def test_a_private_ray_gets_only_the_gpu_that_was_named_and_does_not_start_without_one(monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_driver_shows_a_gpu", lambda: False)
    with pytest.raises(ClinstsError, match="no NVIDIA driver shows a GPU"):
        private_gpus("cuda", None)
    assert private_gpus("cuda", "10.0.0.1:6379") is None  # A head needs no GPU.
    monkeypatch.setattr(devices, "_driver_shows_a_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert [private_gpus(device, "local") for device in (None, "cuda", "cuda:1")] == [None, None, ["1"]]
    with pytest.raises(ClinstsError, match="finds 2 GPU"):
        private_gpus("cuda:2", None)


def test_a_worker_uses_only_a_gpu_that_it_has_reserved(ray_cluster):
    @ray.remote
    def report(*names):
        return os.environ["CUDA_VISIBLE_DEVICES"], *map(reserved_device, names)

    (here,) = live_nodes()
    elsewhere = Placement(True, 1, ("0" * len(here.id),)).options(0.5)
    assert ray.get(report.options(**elsewhere).remote(None, "cuda:1", "cpu")) == (UNUSABLE_GPU, None, "cuda", "cpu")
    assert ray.get(report.remote(None)) == (UNUSABLE_GPU, "cpu")  # Ray does not hide the GPU from it.
    with pytest.raises(ClinstsError, match="no GPU is reserved"):
        ray.get(report.remote("cuda"))
    avoiding = report.options(**Placement(False, 0, (here.id,)).options()).remote()
    assert ray.wait([avoiding], timeout=1)[0] == []
    ray.cancel(avoiding)


def test_a_stage_outwaits_ray_datas_limit_says_why_and_reports_a_late_fall_back(
    ray_cluster, tmp_path, monkeypatch, caplog
):
    def load():
        devices._driver_shows_a_gpu = lambda: True
        devices.gpu_fault = lambda device: "too old."
        device = devices.choose_device(reserved_device(None))
        return lambda item: device

    monkeypatch.setattr(ray.data.DataContext.get_current(), "execution_no_progress_timeout_s", 0.5)
    monkeypatch.setattr(waiting, "_FIRST_NOTICE_SECONDS", 1)
    monkeypatch.setattr(gpus, "_TRIAL_SECONDS", 0.2)
    with open_ray_data(ray_cluster, Location.parse(tmp_path)) as ray_data, ThreadPoolExecutor() as pool:
        with gpu_taken():
            placement = place(None)
            assert placement == Placement(True, 1)  # It could not be tried.
            results = pool.submit(list, ray_data.map_in_actors(load, ["item"], actors=1, placement=placement))
            wait_until(lambda: caplog.text.count("It needs 1 GPU(s) and 0 are free") >= 3 or results.done())
        assert results.result() == [(0, "cpu")]
    assert "The models' stage: no result for 0:00:0" in caplog.text
    assert "On 127.0.0.1: Using the CPU, because the GPU cannot be used: too old." in caplog.messages


def test_a_shortage_is_told_at_once_and_progress_keeps_the_peace(ray_cluster, monkeypatch, caplog):
    with waiting.notices("The stage", {"GPU": 2}):
        assert "The stage cannot start yet. It needs 2 GPU(s) and the cluster has 1." in caplog.text
    caplog.clear()
    monkeypatch.setattr(waiting, "_FIRST_NOTICE_SECONDS", 0.05)
    monkeypatch.setattr(waiting, "monotonic", lambda: now)
    now = 0
    with waiting.notices("The stage", {"GPU": 1}):
        time.sleep(0.2)
        assert caplog.messages == []
        now = 3600
        wait_until(lambda: "no result for 1:00:00" in caplog.text)


def test_gradients_stay_on_loopback_only_where_ray_is(ray_cluster, monkeypatch):
    assert train_workers._gradient_network() == {
        "GLOO_SOCKET_IFNAME": "lo",
        "NCCL_SOCKET_IFNAME": "=lo",
        "NCCL_NET": "Socket",
    }
    monkeypatch.setattr(ray.util, "get_node_ip_address", lambda: "10.0.0.1")
    assert train_workers._gradient_network() == {}
