"""Text to spans. Nothing here does I/O or raises on bad input."""
