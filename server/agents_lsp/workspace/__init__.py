"""The snapshot that everything else reads through, and what follows from it without a host."""
