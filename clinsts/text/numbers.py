"""English number words."""

_SMALL = """zero one two three four five six seven eight nine ten
    eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def _number_words() -> dict[str, int]:
    small = _SMALL.split()
    words = {word: value for value, word in enumerate(small)}
    for tens, word in enumerate(_TENS.split(), start=2):
        words[word] = tens * 10
        for ones in range(1, 10):
            words[f"{word} {small[ones]}"] = words[f"{word}-{small[ones]}"] = tens * 10 + ones
    return words


NUMBER_WORDS = _number_words()
"""Zero to ninety-nine, compounds with a space and with a hyphen."""
