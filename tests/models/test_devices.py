"""With a driver that shows a GPU, and the real torch, which cannot use it."""

import pytest
import torch

from clinsts import ClinstsError
from clinsts.models import devices


@pytest.fixture
def driver(monkeypatch):
    def show(gpu):
        monkeypatch.setattr(devices, "_driver_shows_a_gpu", lambda: gpu)
        devices.gpu_fault.cache_clear()
        devices._default_device.cache_clear()

    yield show
    show(False)


@pytest.fixture
def unusable(driver):
    if torch.cuda.is_available():
        pytest.skip("needs a machine on which torch has no GPU")
    driver(gpu=True)


def test_with_no_gpu_the_cpu_is_taken_in_silence(driver, caplog):
    driver(gpu=False)
    assert devices.choose_device(None) == "cpu"
    assert caplog.messages == []


def test_an_unusable_gpu_is_tried_once_and_left_with_one_warning(unusable, caplog):
    assert [devices.choose_device(None) for _ in range(3)] == ["cpu"] * 3
    (warning,) = caplog.messages
    assert f"Using the CPU, because the GPU cannot be used: torch {torch.__version__} failed on it (" in warning
    assert devices.gpu_fault.cache_info().misses == 1


def test_a_gpu_that_torch_calls_available_is_still_tried(unusable, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for device, cause in [("cuda", "failed on it"), ("cuda:0", "failed on it"), ("cuda:1", r"finds 1 GPU\(s\)")]:
        with pytest.raises(ClinstsError, match=f"'{device}' was asked for.*{cause}"):
            devices.choose_device(device)


def test_a_gpu_that_computes_is_taken(driver, monkeypatch):
    driver(gpu=True)
    ones = torch.ones
    monkeypatch.setattr(torch, "ones", lambda *shape, dtype, device: ones(*shape, dtype=dtype))
    assert [devices.choose_device(device) for device in (None, "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


@pytest.mark.parametrize("name", ["gpu", "CUDA", "cuda:", "cuda:-1", "cuda:01", "cpu:0", "cuda:0,1"])
def test_other_names_are_refused(name):
    with pytest.raises(ClinstsError, match="Unknown device"):
        devices.choose_device(name)


def test_a_number_counts_among_the_visible_gpus(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert [devices.visible_id(device) for device in ("cuda", "cuda:0", "cuda:1")] == [None, "0", "1"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,GPU-8f6a")
    assert devices.visible_id("cuda:1") == "GPU-8f6a"
