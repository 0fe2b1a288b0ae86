"""Project maps: their files, their message, and what the Pi package does with them."""
