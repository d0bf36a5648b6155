"""The clinsts command."""
