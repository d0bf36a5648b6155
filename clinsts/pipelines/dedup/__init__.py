"""Deduplication of a corpus: stages that are plain functions from files to files, a part or a bucket at a time."""
