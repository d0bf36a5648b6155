"""Bring an output up to date: deduplicate again only the charts that change, and store only the rows that differ."""
