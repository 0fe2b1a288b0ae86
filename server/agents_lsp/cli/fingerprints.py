"""The values by which a code scanning service knows a finding again."""

import hashlib
import json
from collections import Counter

from agents_lsp.cli.results import Results
from agents_lsp.rules.baseline import Identity, identity


def fingerprints(results: Results) -> list[str]:
    """One for each of `results.found`. Equal findings are numbered, those that a baseline hides first."""
    known = results.baseline.known if results.baseline else []
    seen = Counter[Identity]()
    prints = []
    for result in (*known, *results.found):
        key = identity(result.snap, result.finding, results.root)
        seen[key] += 1
        prints.append(f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}:{seen[key]}")
    return prints[len(known) :]
