"""Pi packages and projects that keep their prompt text in a prompt folder."""
