"""Medication extraction and the differences between two prescriptions."""
