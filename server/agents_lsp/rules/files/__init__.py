"""The rules for instruction files, one to a module."""
