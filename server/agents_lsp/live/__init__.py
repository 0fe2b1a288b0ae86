"""Runs an installed agent. Only the shells call this."""
