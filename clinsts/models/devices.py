"""Which device the models run on. A GPU counts only once it has computed something."""

import ctypes
import logging
import os
import re
import sys
from functools import cache

from clinsts.errors import ClinstsError

log = logging.getLogger(__name__)

REMEDY = "A GPU needs a build of torch that has kernels for it, and a driver for that build's CUDA version."

_CUDA_ERROR_NO_DEVICE = 100


def choose_device(device: str | None) -> str:
    """By default a GPU if one works, else the CPU. A GPU that was asked for works, or is refused."""
    if not device:
        return _default_device()
    check_name(device)
    if device != "cpu" and (fault := gpu_fault(device)):
        raise refusal(device, fault)
    return device


def check_name(device: str) -> None:
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]*))?", device):
        raise ClinstsError(f"Unknown device {device!r}. Use cpu or cuda, or cuda:N for one GPU of this machine.")


def refusal(device: str, fault: str) -> ClinstsError:
    return ClinstsError(f"Device {device!r} was asked for, but cannot be used: {fault} Mend that, or use the CPU.")


@cache
def gpu_fault(device: str = "cuda") -> str | None:
    """Why the GPU cannot be used, if it cannot. Torch calls a GPU available even if it has no kernels for it."""
    if fault := absence(device):
        return fault
    import torch

    try:
        ones = torch.ones(8, 8, dtype=torch.float16, device=device)
        (ones @ ones).sum().item()  # Errors show only when a result is waited for.
    except Exception as error:  # RuntimeError, AssertionError or a class of torch's own, by the cause
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return f"torch {torch.__version__} failed on it ({cause}). {REMEDY}"
    return None


def absence(device: str = "cuda") -> str | None:
    """Why there is no such GPU, if there is none. It opens no GPU, since some admit one process at a time."""
    if not _driver_shows_a_gpu():
        return "no NVIDIA driver shows a GPU here."
    if index := device.partition(":")[2]:
        import torch

        if int(index) >= (count := torch.cuda.device_count()):
            return f"torch finds {count} GPU(s) here, and numbers them from 0."
    return None


def visible_id(device: str) -> str | None:
    """What CUDA_VISIBLE_DEVICES must be for a new process to see only the GPU cuda:N. None for any other device."""
    if not (index := device.partition(":")[2]):
        return None
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[int(index)] if visible else index


@cache
def _default_device() -> str:
    if not _driver_shows_a_gpu():
        return "cpu"
    if fault := gpu_fault("cuda"):
        log.warning("Using the CPU, because the GPU cannot be used: %s", fault)
        return "cpu"
    return "cuda"


def _driver_shows_a_gpu() -> bool:
    """Asked without torch, which is slow to import, and sees no GPU if it is the CPU's build."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) != _CUDA_ERROR_NO_DEVICE
