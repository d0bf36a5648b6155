import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.text.units import split_units


def outline(text):
    """Each unit's text, after one ">" for each unit that it depends on."""
    depths, lines = [], []
    for unit in split_units(text):
        depths.append(depths[unit.heading] + 1 if unit.heading >= 0 else 0)
        lines.append(">" * depths[-1] + text[unit.start : unit.end])
    return lines


@pytest.mark.parametrize(
    "sentences",
    [
        ["Take 1 tab p.o. B.I.D. for a week.", "Rest the leg."],
        ["Give it t.i.d.", "She agrees."],
        ["Seen by Dr. A. Lee for E. Coli in the urine.", "Hepatitis B.", "Vaccines are due."],
        ["Cr is 1.2 (was 0.9. Repeat is due) now.", "Urine is clear."],
        ["He has abd. pain, neg. for guarding.", "Bowels move."],
        ["Any falls? No.", "Any pain? Yes."],
        ['She said "it hurts."', "X-ray shows a break!"],
        ["no fever at home.", "has a dry cough."],
    ],
)
def test_sentences(sentences):
    assert outline(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    "text",
    [
        "She has not had\nfever or chills.",
        "She was started on\nLasix for the swelling.",
        "HE SAYS THAT HE HAS NEVER HAD\nCHEST PAIN.",
        "Her glucose fell to\n52 before lunch.",
        "Metoprolol 25 mg twice daily\nhold for pulse under 60",
        "The pain began in the lower back last spring and it slowly reached\nL5 dermatome on the left.",
        "Do you feel safe at home?\nYes",
    ],
)
def test_wrapped_lines_are_one_unit(text):
    assert outline(text) == [text]


def test_problems_lists_and_fields_nest():
    text = (
        "ASSESSMENT AND PLAN\n\n1. Gout\n   - Continue allopurinol\n     for a year\n   - Diet: no beer. Less meat.\n"
        "2. Asthma. Uses an inhaler.\n\nEXAM:\nLeft knee\nNo effusion.\nSkin: dry"
    )
    assert outline(text) == [
        "ASSESSMENT AND PLAN",
        ">Gout",
        ">>Continue allopurinol\n     for a year",
        ">>Diet:",
        ">>>no beer.",
        ">>>Less meat.",
        ">Asthma.",
        ">>Uses an inhaler.",
        "EXAM:",
        ">Left knee",
        ">>No effusion.",
        ">>Skin:",
        ">>>dry",
    ]


def test_a_numbered_list_on_one_line():
    assert outline("1.  Gout. 2.  Asthma. 3.  Anemia.") == ["Gout.", "Asthma.", "Anemia."]


def test_table_rows_stand_under_their_header():
    assert outline("Test    Mon   Tue\n-----------------\nNa      139   140\nK       4.1") == [
        "Test    Mon   Tue",
        ">Na      139   140",
        ">K       4.1",
    ]


@given(st.text(st.sampled_from("ab A.:?-1 \n\r\t|#(") | st.characters(), max_size=80))
def test_units_are_in_order_and_cover_every_letter_and_digit(text):
    position, outside = 0, ""
    for index, unit in enumerate(split_units(text)):
        assert position <= unit.lead <= unit.start < unit.end
        assert unit.heading < index
        outside += text[position : unit.lead]
        position = unit.end
    assert not any(character.isalnum() for character in outside + text[position:])
