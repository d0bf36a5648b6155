"""Stages over a corpus. Each is a plain function from files to files, and none imports Ray."""
