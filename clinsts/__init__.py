"""Clinical sentence similarity, and deduplication of clinical notes that loses no fact."""
