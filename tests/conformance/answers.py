"""What a real agent sends for a case. Answers are kept, so that comparing again costs nothing."""

import hashlib
import json
import tempfile
from pathlib import Path

from conformance.agents import requests, version
from conformance.cases import Layout
from conformance.events import observed

LAYOUT_KEYS = ("files", "markers", "symlinks", "encodings", "git", "cwd")


class Answers:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def file(self, case, host, keys=LAYOUT_KEYS):
        layout = json.dumps([case.get(key) for key in keys])
        digest = hashlib.sha256(layout.encode()).hexdigest()[:16]
        return self.folder / f"{host}-{version(host)}-{digest}.json"

    def sent(self, case, host):
        """One name for each marker in the agent's first request."""
        file = self.file(case, host)
        if not file.exists():
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as base:
                layout = Layout(case, base)
                text = "\n".join(each.text for each in requests(host, layout.start, layout.home)[0].blocks)
            file.write_text(json.dumps(layout.files_in(text)))
        return json.loads(file.read_bytes())

    def observed(self, case, host):
        """The markers at the start, and those that the case's event adds."""
        file = self.file(case, host, (*LAYOUT_KEYS, "event", *["env"] * ("env" in case)))
        if not file.exists():
            file.write_text(json.dumps(observed(case, host)))
        return json.loads(file.read_bytes())
