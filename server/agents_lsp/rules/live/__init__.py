"""The rules that need a run of an installed agent."""
