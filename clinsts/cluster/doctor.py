"""`clinsts doctor`: examines this machine, or every node of a cluster at once."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from clinsts.dedup.deduplicator import Models
from clinsts.models import devices, pretrained
from clinsts.pipelines.doctor.findings import Finding
from clinsts.pipelines.doctor.inference import Trial
from clinsts.pipelines.doctor.machine import Examination, versions
from clinsts.pipelines.doctor.storage import probe_folder

log = logging.getLogger(__name__)

Report = tuple[str, list[Finding]]
"""A machine's name, and what was found there."""


def examine(models: Models, address: str | None, storage: str | None, seconds: float) -> Iterator[Report]:
    """Each machine's report, as it comes. A node that has not answered in `seconds` fails."""
    if models.device:
        devices.check_name(models.device)
    encoder = partial(pretrained.locate, pretrained.SENTENCE_ENCODER, models.models_dir)
    with probe_folder(storage) as probe:
        examination = Examination(lambda: models, encoder, models.device, probe, versions())
        if address is None:
            yield "This machine", examination.run(has_gpu=not devices.absence())
        else:
            yield from _examine_nodes(examination, address, seconds)


def _examine_nodes(examination: Examination, address: str, seconds: float) -> Iterator[Report]:
    from clinsts.cluster import gpus, nodes
    from clinsts.cluster.model_actors import ship_models
    from clinsts.cluster.shipping import Shipment
    from clinsts.cluster.startup import ray_session

    models, asked = examination.models(), examination.device
    with ray_session(address, gpus=gpus.private_gpus(asked, address)) as found:
        live = nodes.live_nodes()
        log.info("Examining %d node(s) of Ray at %s. Each has %g s to answer.", len(live), found, seconds)
        if asked not in (None, "cpu") and not any(node.gpus for node in live):
            yield (
                "The cluster",
                [Finding("device", "FAILED", "No node with a GPU is up. Start one, and run this again.")],
            )
        sent = replace(
            examination,
            models=ship_models(models),
            encoder=Shipment.of({".": examination.encoder()}).unpack,
            device=None,
            on_cpu=Trial(lambda: replace(models, device="cpu")).answers,
        )
        calls = {}
        for node in live:
            gpu = bool(node.gpus) and asked != "cpu"
            work = partial(sent.run, has_gpu=gpu) if node.cpus else sent.of_host  # Models never run where no CPU is.
            calls[node] = nodes.start_on(node, work, cpus=min(node.cpus, 1), gpus=min(node.gpus, gpu))
        for node, answer in nodes.answers(calls, seconds):
            live.remove(node)
            failed = isinstance(answer, Exception)
            yield node.title, [Finding("worker", "FAILED", nodes.last_line(answer))] if failed else answer
        for node in live:
            cause = f"No answer in {seconds:g} s. Other work may hold its CPUs or GPUs. Try later, or raise --timeout."
            yield node.title, [Finding("worker", "FAILED", cause)]
