"""Sections, sentence units and normal forms."""
