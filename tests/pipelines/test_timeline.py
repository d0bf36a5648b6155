import json
from pathlib import Path

import pyarrow as pa
import pytest

from clinsts import deduplicate
from clinsts.pipelines.timeline import read_timeline
from tests.corpora import COUGH, chart

LIST = "Medications:\n- aspirin 81 mg daily\n- Lasix {} mg daily\n- metformin 500 mg twice daily\n"
TEXTS = [
    f"{LIST.format(20)}- warfarin 5 mg daily\n\nAllergies: codeine",
    f"{LIST.format(20)}- warfarin 5 mg daily\n\nPlan:\nContinue aspirin. Hold metformin for the scan.",
    f"{LIST.format(40)}\nPlan:\nNo other change.",
    "Start digoxin 250 mcg daily.",
    LIST.format(20),
]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    rows = [row | {"iserror": int("digoxin" in row["text"])} for row in [*chart("p", TEXTS), *chart("q", [COUGH])]]
    folder = tmp_path_factory.mktemp("timeline") / "out"
    deduplicate(pa.Table.from_pylist(rows), folder, level="exact")
    return folder


def test_the_command_prints_each_drugs_entries_with_their_notes(clinsts, out):
    assert (
        clinsts("chart", out, "p", "--medications").stdout
        == """\
aspirin
  2024-03-01 to 2024-03-05: active; 81 mg, 1 a day [notes 1-3, 5: "aspirin 81 mg daily"]

codeine
  2024-03-01: allergy [note 1: "Allergies: codeine"]

furosemide
  2024-03-01 to 2024-03-02: active; 20 mg, 1 a day [notes 1-2: "Lasix 20 mg daily"]
  2024-03-03: active; 40 mg, 1 a day [note 3: "Lasix 40 mg daily"]
  2024-03-05: active; 20 mg, 1 a day [note 5: "Lasix 20 mg daily"]

metformin
  2024-03-01 to 2024-03-02: active; 500 mg, 2 a day, 1,000 mg a day in all [notes 1-2: "metformin 500 mg twice daily"]
  2024-03-02: held [note 2: "Hold metformin for the scan."]
  2024-03-03 to 2024-03-05: active; 500 mg, 2 a day, 1,000 mg a day in all [notes 3, 5: "metformin 500 mg twice daily"]

warfarin
  2024-03-01 to 2024-03-02: active; 5 mg, 1 a day [notes 1-2: "warfarin 5 mg daily"]
  2024-03-03: no longer listed [note 3: "warfarin 5 mg daily"]

Left out as in error, withdrawn or draft: note 4.
"""
    )


def test_json_cites_every_mention_in_the_original_notes_of_the_window(clinsts, out):
    drugs = json.loads(clinsts("chart", out, "p", "--medications", "--last", 4, "--json").stdout)["drugs"]
    [entry] = next(drug["entries"] for drug in drugs if drug["ingredients"] == ["aspirin"])
    cited = [(one["position"], TEXTS[one["position"] - 1][one["start"] : one["end"]]) for one in entry["citations"]]
    assert cited == [(2, "aspirin"), (2, "aspirin"), (3, "aspirin"), (5, "aspirin")]
    assert (entry["status"], entry["daily_mg"]) == ("active", 81)


def test_a_chart_without_drugs_says_so(out):
    assert read_timeline(out, "q").text == "These notes name no drug."


def test_output_of_format_1_has_a_timeline():
    [entry] = read_timeline(Path(__file__).parents[1] / "released" / "dedup_1", "a", last=1).drugs["digoxin",]
    assert (entry.status, entry.daily_mg) == ("active", 0.25)
