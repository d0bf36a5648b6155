"""Decisions on a patient's chart, the stages that apply them to a corpus, and the report."""
