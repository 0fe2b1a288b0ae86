"""Running an installed Pi, for its wording and for `--live`. An extension of ours takes its request."""
