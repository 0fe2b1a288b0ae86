"""Claude Code's skills, commands, subagents and output styles."""
