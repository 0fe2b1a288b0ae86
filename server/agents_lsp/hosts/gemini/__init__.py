"""Gemini CLI, which puts each imported file in the place of its ref."""
