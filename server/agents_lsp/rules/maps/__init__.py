"""The rules for project maps."""
