"""The models' verdicts on a chart are kept with its notes, so that an update asks only about new pairs."""

import hashlib
import json
from collections.abc import Mapping

import pyarrow as pa

from clinsts.dedup.judge import Pair, Verdict
from clinsts.storage.parts import VERDICTS


def pair_key(pair: Pair) -> str:
    return hashlib.sha256(json.dumps(pair).encode()).hexdigest()[:24]


def kept_verdicts(notes: pa.Table) -> dict[str, Verdict]:
    """By `pair_key`."""
    cells = map(json.loads, notes[VERDICTS].drop_null().to_pylist())
    return {key: Verdict(*verdict) for cell in cells for key, verdict in cell.items()}


def with_verdicts(notes: pa.Table, by_patient: Mapping[str, Mapping[str, Verdict]]) -> pa.Table:
    """They go with each chart's last note, which an update most often writes anyway."""
    cells = notes[VERDICTS].to_pylist()
    last = {patient: row for row, patient in enumerate(notes["patient_id"].to_pylist())}
    for patient, verdicts in by_patient.items():
        cells[last[patient]] = json.dumps(json.loads(cells[last[patient]] or "{}") | dict(verdicts))
    return notes.set_column(notes.column_names.index(VERDICTS), VERDICTS, pa.array(cells, pa.string()))
