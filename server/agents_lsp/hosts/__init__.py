"""What each coding agent loads from a snapshot, in which order, and what it skips."""
