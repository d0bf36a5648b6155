"""A long sentence is searched a fixed number of times, not once for each drug or word."""

from unittest.mock import Mock

from clinsts.meaning import spelling
from tests.dedup.charts import rules_for


class CountedText(str):
    searches = 0

    def __contains__(self, part):
        self.searches += 1
        return super().__contains__(part)


def test_many_drugs_take_one_search_for_talk_of_brands(monkeypatch):
    pattern = Mock(wraps=spelling._ABOUT_THE_PRODUCT)
    monkeypatch.setattr(spelling, "_ABOUT_THE_PRODUCT", pattern)
    sentence = "Lipitor 10 mg, " * 50
    generic, _ = spelling.with_generic_names(sentence, rules_for("equivalent").lexicon.find(sentence))
    assert generic == "atorvastatin 10 mg, " * 50
    assert pattern.search.call_count == 1


def test_many_prefixes_take_no_more_searches_than_one():
    short, long = (CountedText("Post-traumatic pain post surgery, " * count) for count in (1, 50))
    for sentence in (short, long):
        words = rules_for("equivalent").spellings.read(sentence, []).words
        assert words[:4] == ("posttraumatic", "pain", "post", "surgery")
    assert long.searches == short.searches
