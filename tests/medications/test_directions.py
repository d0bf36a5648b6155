from collections import defaultdict

import pytest

from clinsts.errors import ClinstsError
from clinsts.medications.directions import direction_spellings
from clinsts.medications.extraction import Extractor, read_directions
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import open_ontology

SPELLINGS = direction_spellings()


@pytest.mark.parametrize(
    "spellings",
    [
        ("bid", "b.i.d.", "b.i.d", "bd", "twice daily", "2 times a day", "two times per day", "2x/day"),
        ("q6h", "q.6 h.", "every six hours", "6-hourly", "q 6 hrs"),
        ("q4-6h", "every 4 to 6 hours", "every four to six hours"),
        ("qod", "every 2 days", "every other day"),
        ("po", "p.o.", "by mouth", "orally"),
        ("mcg", "µg", "micrograms"),
    ],
)
def test_swappable_spellings_share_a_meaning(spellings):
    assert len({SPELLINGS[spelling].meaning for spelling in spellings}) == 1


def test_spellings_that_differ_to_a_clinician_do_not():
    spellings = "bid, q12h, daily, q24h, od, nightly, every 3 days, 3 times a day, er, dr, xl, sr, mg, mcg, tablet"
    spellings += ", capsule, pill, biweekly, twice weekly, in the left eye, in the right eye"
    meanings = [SPELLINGS[spelling].meaning for spelling in spellings.split(", ")]
    assert len(set(meanings)) == len(meanings)


def test_spellings_with_another_sense_are_marked():
    assert all(SPELLINGS[spelling].ambiguous for spelling in ("od", "pr", "sc", "er", "cap", "u", "am", "patch"))
    assert not any(SPELLINGS[spelling].ambiguous for spelling in ("bid", "mg", "prn", "by mouth"))


def test_extraction_reads_every_frequency_of_one_meaning_alike():
    rates = defaultdict(set)
    for spelling, direction in SPELLINGS.items():
        if direction.kind == "frequency" and direction.formula:
            rates[direction.meaning].add(round(read_directions(spelling)[0].per_day or 0, 6))
    assert {meaning: found for meaning, found in rates.items() if len(found) > 1 or 0 in found} == {}


def test_a_site_adds_spellings(tmp_path):
    (tmp_path / "directions.txt").write_text("frequency | 2 times a day | 2 | 1-0-1 |\n")
    assert direction_spellings(tmp_path)["1-0-1"].meaning == SPELLINGS["bid"].meaning


def test_the_extractor_reads_a_sites_spellings(tmp_path, extract):
    (tmp_path / "directions.txt").write_text(
        "frequency | 2 times a day | 2 | 1-0-1, bis die |\nrelease | lp | | | lp\n"
    )
    text = "Metformin LP 500 mg 1-0-1. Potassium bis die. Lasix 20 mg 1-1-1."
    found = Extractor(Lexicon(open_ontology("starter"), tmp_path)).extract(text)
    assert [(m.mention, m.strength, m.per_day) for m in found] == [
        ("Metformin LP", 500, 2),
        ("Potassium", None, 2),
        ("Lasix", 20, None),
    ]
    assert [(m.mention, m.per_day) for m in extract(text)] == [("Metformin", None), ("Lasix", None)]
    with pytest.raises(ClinstsError, match="not a folder"):
        Lexicon(open_ontology("starter"), tmp_path / "directions.txt")


@pytest.mark.parametrize(
    ("row", "named"),
    [("frequnecy | daily | 1", "frequnecy"), ("frequency | daily | one", "one"), ("frequency | daily | 1..", "1..")],
)
def test_a_fault_in_a_sites_row_is_named(row, named, tmp_path):
    (tmp_path / "directions.txt").write_text(f"{row} | omni die |\n")
    with pytest.raises(ClinstsError, match=repr(named)):
        direction_spellings(tmp_path)
