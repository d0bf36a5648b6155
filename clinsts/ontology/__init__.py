"""Drug names, classes and paths."""
