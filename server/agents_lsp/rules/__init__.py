"""Findings and fixes, from a snapshot and the answers of the hosts."""
