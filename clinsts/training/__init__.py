"""Training of scorers on few labels."""
