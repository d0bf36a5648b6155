"""Readers and writers of notes, pairs and results."""
