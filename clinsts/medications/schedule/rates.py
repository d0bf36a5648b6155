"""How often each part of a regimen is taken. Times that overlap or contradict each other are unclear."""

from dataclasses import replace
from math import isclose

from clinsts.medications.phrases import Phrase
from clinsts.medications.regimen import rate_of
from clinsts.medications.schedule.drafts import Draft, Unclear
from clinsts.medications.schedule.shorthand import WEEK


def shares_of(draft: Draft) -> float | None:
    """Into how many intakes a day's amount is divided, if the text says."""
    rates = {_exact_rate(phrase) for phrase in draft.frequencies} - {1}
    counts = {number for phrase in draft.named("divided") for number in phrase.numbers}
    if any(rate < 1 for rate in rates) or draft.named("weekdays"):
        raise Unclear
    shares = (rates | counts) or {sum(_times_of_day(draft).values())}
    return (shares.pop() or None) if len(shares) == 1 else None


def _exact_rate(phrase: Phrase) -> float:
    direction = phrase.direction
    if not direction or not direction.formula or len(phrase.numbers) > 1 or direction.meaning.startswith("1-2"):
        raise Unclear
    if direction.meaning == "biweekly" or not (rate := rate_of(phrase, direction)):
        raise Unclear
    return rate


def _times_of_day(draft: Draft) -> dict[str, float]:
    """A clock time only says more exactly when "in the morning" is."""
    directions = [phrase.direction for phrase in draft.timings if phrase.direction]
    times = {each.base: each.value() or 0 for each in directions if each.formula and each.meaning != "weekdays"}
    named = {time: count for time, count in times.items() if not time[0].isdigit()}
    if "meals" in named and len(named) > 1 and set(named) != {"meals", "night"}:  # "morning and evening with meals"
        del named["meals"]
    clocks = {time: count for time, count in times.items() if time[0].isdigit()}
    overlaps = len(clocks) == len(named) and all(_same_time(*pair) for pair in zip(clocks, named, strict=True))
    return named if overlaps else clocks | named


def _same_time(clock: str, name: str) -> bool:
    return (name == "morning") == (clock < "12") and name != "noon"


def read_rates(drafts: list[Draft]) -> list[tuple[float, str]]:
    """Each part's intakes a day, and the words for when."""
    drafts = _without_summary(drafts)
    is_spaced = [any(_exact_rate(phrase) < 1 for phrase in draft.frequencies) for draft in drafts]
    if any(is_spaced) and any(_times_of_day(draft) and not draft.frequencies for draft in drafts):
        raise Unclear  # is the "weekly" of "10 mg in the morning and 10 mg at night weekly" that of both?
    days = [_days(draft, alone=len(drafts) == 1) for draft in drafts]
    named = set().union(*days)
    is_rest = [
        not own and bool(draft.named("other days") or any(later.excepts for later in drafts))
        for draft, own in zip(drafts, days, strict=True)
    ]
    rates, slots = [], []
    for index, draft in enumerate(drafts):
        if is_rest[index] and named:
            days[index] = set(range(7)) - named
        elif (named and not days[index]) or (draft.excepts and not days[index]):
            raise Unclear
        times = _times_of_day(draft)
        rate = _rate(draft, times, len(days[index]), is_rest[index])
        slots += [(day, time) for day in days[index] or range(7) for time in times or [""]]
        rates.append((rate, ", ".join([*times, *(WEEK[day] for day in sorted(days[index]))])))
    if any(is_rest) and not named:  # "5 mg twice a week and 2.5 mg on the other days"
        left = 1 - sum(rate for rate, _ in rates)
        if not 0 < left < 1 or is_rest.count(True) > 1:
            raise Unclear
        return [(left, "other days") if rest else rate for rate, rest in zip(rates, is_rest, strict=True)]
    fills_week = not named and isclose(sum(rate for rate, _ in rates), 1)
    if len(set(slots)) < len(slots) and not fills_week:
        raise Unclear
    return rates


def _without_summary(drafts: list[Draft]) -> list[Draft]:
    """In "twice daily, 1 in the morning and 2 at night", the frequency is that of all the parts together."""
    times = [sum(_times_of_day(draft).values()) for draft in drafts]
    if len(drafts) == 1 or not all(times):
        return drafts
    return [
        replace(draft, frequencies=[each for each in draft.frequencies if _exact_rate(each) != sum(times)])
        for draft in drafts
    ]


def _days(draft: Draft, *, alone: bool) -> set[int]:
    """The Monday of "10 mg daily from Monday" is a date."""
    phrases = [
        phrase for phrase in draft.named("weekdays") if not alone or (phrase.direction and phrase.direction.formula)
    ]
    return {int(day) for phrase in phrases for day in phrase.numbers}


def _rate(draft: Draft, times: dict[str, float], days: int, is_rest: bool) -> float:
    rates = {_exact_rate(phrase) for phrase in draft.frequencies}
    within, across = {rate for rate in rates if rate >= 1}, {rate for rate in rates if rate < 1}
    if len(within) > 1 or len(across) > 1 or not (rates or times or days or is_rest):
        raise Unclear
    a_day, timed = max(within, default=0), sum(times.values())
    if a_day == 1 and len(times) > 1:  # "10 mg daily, morning and night" may be 10 or 20
        raise Unclear
    if a_day > 1 and times and "meals" not in times and timed != a_day:
        raise Unclear
    if a_day > 1 and "night" in times and timed != a_day:  # "three times a day and at bedtime"
        raise Unclear
    share = max(across, default=1)
    if days and share >= 1 / 7:
        if across and not isclose(share, days / 7) and not isclose(share, 1 / 7):
            raise Unclear
        share = days / 7
    return 0 if is_rest and not days else (a_day or timed or 1) * share


def alternating_rates(drafts: list[Draft]) -> list[tuple[float, str]]:
    rates = {_exact_rate(phrase) for draft in drafts for phrase in draft.frequencies}
    times = {time for draft in drafts for time in _times_of_day(draft)}
    if not (rates or times) or not rates <= {1, 1 / 2} or len(times) > 1 or any(d.named("weekdays") for d in drafts):
        raise Unclear
    return [(1 / 2, ", ".join([*times, "alternate days"]))] * 2
