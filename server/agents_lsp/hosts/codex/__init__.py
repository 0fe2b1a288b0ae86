"""Codex, which sends one file a folder as it stands, up to a number of bytes."""
