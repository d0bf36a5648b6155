"""The spans of deduplication, or the rows of extraction, as OMOP CDM 5.4 NOTE_NLP."""
