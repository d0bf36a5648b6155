"""Whether two sentences say the same, by rules alone."""
