"""The plain data that hosts produce and everything else reads."""
