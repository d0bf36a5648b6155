"""An update's transactions: the migration of an old format, the night itself, and compaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from clinsts.errors import ClinstsError
from clinsts.formats.inputs import paths_of
from clinsts.pipelines.dedup.identity import bare_name
from clinsts.pipelines.dedup.summary import Summary
from clinsts.pipelines.update.layers import compact, layers_to_merge
from clinsts.pipelines.update.night import Night, Request
from clinsts.pipelines.update.patients import Patients
from clinsts.pipelines.update.settings import RECOMPUTE
from clinsts.pipelines.workers import Compute
from clinsts.storage.deduplicated import FORMAT_VERSION, Deduplicated
from clinsts.storage.output import Claim, claim_output, overlap
from clinsts.web.review import store as review


def update_corpus(folder: str | Path, request: Request, compute: Compute) -> Summary:
    """Each transaction changes nothing when it is repeated, so the same call finishes one that was cut off."""
    stored, patients = Deduplicated.open(folder), request.patients
    if any(overlap(path, folder) for path in ([] if request.input is None else paths_of(request.input))):
        raise ClinstsError(f"The input overlaps {stored.folder}. Keep new notes in a folder of their own.")
    outcome = None
    if (version := stored.summary["format_version"]) < FORMAT_VERSION:
        if not request.recompute:
            raise ClinstsError(f"{stored.folder} has format {version}, which cannot be updated. Pass {RECOMPUTE}.")
        with _claimed(folder) as (stored, claim):  # first, since it has no index in which to look up the input's ids
            outcome = Night(stored, claim, replace(request, input=None, patients=Patients()), compute).run()
        request = replace(request, recompute=False)
    if outcome is None or request.input is not None or patients.named:
        with _claimed(folder) as (stored, claim):
            outcome = Night(stored, claim, request, compute).run()
    if patients.named:
        erased = set(filter(patients.is_erased, patients.named))
        # A sample that was drawn before a second FHIR server came has the patients' shorter ids.
        review.erase_patients(stored.folder, erased | set(map(bare_name, erased)))
        review.merge_patients(stored.folder, patients.merged)
    if layers_to_merge(Deduplicated.open(folder).layers):
        with _claimed(folder) as (stored, claim):
            compact(stored, claim, compute)
    return outcome


@contextmanager
def _claimed(folder: str | Path) -> Iterator[tuple[Deduplicated, Claim]]:
    with claim_output(folder, inputs=[], overwrite=True) as claim:
        yield Deduplicated.open(folder), claim
