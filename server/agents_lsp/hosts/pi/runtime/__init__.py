"""What the Pi package does inside a running Pi."""
