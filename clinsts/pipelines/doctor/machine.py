"""All the checks of one machine, in order."""

import os
import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from clinsts.dedup.deduplicator import Models
from clinsts.errors import ClinstsError
from clinsts.models import devices
from clinsts.pipelines.doctor.findings import Finding, Result, attempt
from clinsts.pipelines.doctor.inference import Answers, Trial, compare_scores, compare_verdicts
from clinsts.pipelines.doctor.storage import check_disks, check_storage
from clinsts.storage.location import Location

_LIBRARIES = ("clinsts", "torch", "transformers", "onnxruntime")


def versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


@dataclass(frozen=True)
class Examination:
    """Picklable. The callables give their result on the machine that is examined."""

    models: Callable[[], Models]
    encoder: Callable[[], Path]
    """The one to train."""
    device: str | None
    probe: Location | None
    versions: dict[str, str]
    """The driver's."""
    on_cpu: Answers | None = None
    """From the driver's CPU. Without them a GPU is compared with the CPU beside it."""

    def of_host(self) -> list[Finding]:
        """The checks that need no model."""
        checks = {"versions": self._check_versions, "disks": check_disks, "storage": lambda: check_storage(self.probe)}
        return [attempt(name, check) for name, check in checks.items()]

    def run(self, *, has_gpu: bool) -> list[Finding]:
        """`has_gpu` tells that the machine is said to have one. If it fails, the CPU is examined in its place."""
        wanted = self.device or ("cuda" if has_gpu else "cpu")
        finding = attempt("device", lambda: self._check_device(wanted))
        device = wanted if finding.state == "ok" else "cpu"
        return [*self.of_host(), finding, *self._of_models(device), attempt("training", lambda: self._train(device))]

    def _of_models(self, device: str) -> Iterator[Finding]:
        trial = Trial(lambda: replace(self.models(), device=device))
        yield (loaded := attempt("models", trial.check_models))
        if loaded.state != "ok":
            return
        if self.on_cpu or device != "cpu":
            cpu = Trial(lambda: replace(self.models(), device="cpu"))
            yield attempt("scores", lambda: compare_scores(trial.answers, self.on_cpu or cpu.answers))
            yield attempt("verdicts", lambda: compare_verdicts(trial.answers, self.on_cpu or cpu.answers))
        else:
            yield from (Finding(name, "skipped", "There is no GPU to compare.") for name in ("scores", "verdicts"))
        yield attempt("speed", trial.check_speed)

    def _check_versions(self) -> Result:
        here = versions()
        detail = ", ".join(f"{name} {number}" for name, number in here.items())
        # After "+" comes the build, which differs between a CPU's image and a GPU's.
        other = [f"{n} {v}" for n, v in self.versions.items() if v.partition("+")[0] != here[n].partition("+")[0]]
        if other:
            return "warning", f"{detail}; but this command runs with {', '.join(other)}. Install the same everywhere."
        return "ok", detail

    def _check_device(self, device: str) -> Result:
        if device == "cpu":
            return "ok", f"CPU ({platform.machine()}, {os.cpu_count()} cores)"
        if fault := devices.gpu_fault(device):
            raise ClinstsError(f"The GPU cannot be used: {fault} The checks below ran on the CPU.")
        import torch

        gpu = torch.cuda.get_device_properties(device)
        return "ok", f"{gpu.name} ({gpu.total_memory / (1 << 30):.0f} GiB, CUDA {torch.version.cuda})"

    def _train(self, device: str) -> Result:
        from clinsts.pipelines.doctor.training import check_training

        return check_training(self.encoder(), device)
