"""Run deduplication's stages in order."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path

from clinsts.formats.gather import gather_notes, report_left_out
from clinsts.formats.inputs import paths_of
from clinsts.formats.notes import Input, NoteOptions, NoteSource, open_notes
from clinsts.formats.order import Ties
from clinsts.pipelines.dedup.description import Found, Setup, on_any_device
from clinsts.pipelines.dedup.files import BAD_ROWS, OWN_COLUMNS, RunFiles, count_buckets
from clinsts.pipelines.dedup.identity import Servers
from clinsts.pipelines.dedup.runner import LARGE_BYTES, Runner
from clinsts.pipelines.dedup.summary import Summary, merged_report, summarise, write_summary
from clinsts.pipelines.dedup.templates import commonest_templates
from clinsts.pipelines.workers import Compute
from clinsts.storage.deduplicated import FORMAT_VERSION, SALT
from clinsts.storage.layers import Layer
from clinsts.storage.location import Location
from clinsts.storage.output import Claim, claim_output
from clinsts.storage.parts import PASSED_THROUGH

log = logging.getLogger(__name__)


def deduplicate_corpus(
    input: Input, out: str | Path, setup: Setup, options: NoteOptions, *, compute: Compute, overwrite: bool
) -> Summary:
    with claim_output(out, inputs=paths_of(input), overwrite=overwrite) as claim:
        source = open_notes(input, options, spool=claim.spool)
        claim.check_apart(source.files)
        return _deduplicate(source, claim, setup, options, compute)


def _deduplicate(source: NoteSource, claim: Claim, setup: Setup, options: NoteOptions, compute: Compute) -> Summary:
    found, large = Found.of(source), source.size_bytes >= LARGE_BYTES
    judge = setup.load_judge(on_ray=compute.uses_ray(large=large))
    description = {"input": source.name, SALT: source.fingerprint, **setup.describe(options, judge)}
    key = json.dumps([FORMAT_VERSION, on_any_device(description)])

    with claim.write(resume_key=key) as output:
        with compute.open(output, large=large, device=setup.device) as workers:
            run = Runner(output.scratch, workers)
            notes = gather_notes(source, output.scratch / "gathered", run.stage)
            claim.access &= notes.access
            found, buckets = found._replace(servers=sorted(notes.servers)), count_buckets(notes.size_bytes)
            files = RunFiles(output, source.schema, buckets, found, Ties(source.options), source.fingerprint)
            run.partition(files, notes.parts, Servers.of(notes), options.skip_bad_rows)
            output.keep_on_failure()
            run.decide(files, setup, judge)
        summary = {
            **summarise(description, run.counts),
            "found": found._asdict(),
            "left_out": report_left_out(run.counts),
            "seconds_by_stage": run.seconds,
            "run": {"on_ray": workers.on_ray, "buckets": buckets, "resumed": run.resumed},
            "layers": [Layer(0, buckets, run.counts["size_bytes"])._asdict()],
        }
        (output.results / OWN_COLUMNS).write_bytes(source.own_columns.serialize())
        templates = commonest_templates(files) if setup.templates else None
        write_summary(output.results, summary, merged_report(files), templates)
    warn_of_exceptions(output.folder, run.counts)
    return summary


def warn_of_exceptions(folder: Location, counts: Mapping[str, int]) -> None:
    if set_aside := counts.get("bad_rows"):
        log.warning("Set aside %d bad row(s), in %s.", set_aside, folder / BAD_ROWS)
    if passed := counts.get("passed_through_notes"):
        log.warning("Left %d note(s) whole for their size, listed in %s.", passed, folder / PASSED_THROUGH)
