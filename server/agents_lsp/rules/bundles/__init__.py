"""The rules for Pi bundles, one to a module."""
