"""Models that score sentence pairs."""
