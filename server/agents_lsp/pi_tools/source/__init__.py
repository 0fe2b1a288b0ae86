"""What the source of an extension registers, read without running it."""
