"""Made-up sentences for the checks. They are model-written and model-labelled."""

from clinsts.models.protocol import Pair

# A sentence, a rewording of it, and the sentence with a fact changed.
_ROWS = (
    (
        "She reports that the cough gets worse when she lies down.",
        "She says the cough worsens when she lies down.",
        "She reports that the cough gets better when she lies down.",
    ),
    (
        "He was able to walk to the bathroom without help.",
        "He could walk to the bathroom without help.",
        "He was unable to walk to the bathroom without help.",
    ),
    (
        "The swelling of the left ankle has gone down.",
        "The left ankle swelling has decreased.",
        "The swelling of the left ankle has increased.",
    ),
    (
        "Take lisinopril 10 mg by mouth once a day.",
        "Take lisinopril 10 mg by mouth daily.",
        "Stop taking lisinopril 10 mg by mouth once a day.",
    ),
    (
        "The patient denies chest pain and shortness of breath.",
        "The patient denies shortness of breath and chest pain.",
        "The patient reports chest pain and shortness of breath.",
    ),
    (
        "We talked about the risks and benefits of surgery, and she wishes to proceed.",
        "We discussed the risks and benefits of surgery, and she wants to proceed.",
        "We talked about the risks and benefits of surgery, and she declines to proceed.",
    ),
    (
        "The wound is clean and dry, with no sign of infection.",
        "The wound is clean and dry and shows no sign of infection.",
        "The wound is red and draining, with signs of infection.",
    ),
    (
        "He lives at home with his wife, who manages his medications, and he uses a walker whenever he goes outside.",
        "He lives at home with his wife, who handles his medications, and uses a walker whenever he goes outdoors.",
        "He lives at home alone, manages his own medications, and he uses no walker when he goes outside.",
    ),
)

REWORDED: list[Pair] = [(sentence, rewording) for sentence, rewording, _ in _ROWS]
CHANGED: list[Pair] = [(sentence, changed) for sentence, _, changed in _ROWS]
UNRELATED: list[Pair] = [(row[0], _ROWS[number - 1][1]) for number, row in enumerate(_ROWS)]
PAIRS = [*REWORDED, *CHANGED, *UNRELATED]


def numbered(start: int, count: int) -> list[Pair]:
    """Pairs for timing. No text comes twice, since a scorer reads a repeated one once."""
    pairs = ((number, PAIRS[number % len(PAIRS)]) for number in range(start, start + count))
    return [(f"{number}. {first}", f"{number}) {second}") for number, (first, second) in pairs]
