"""Run `render --live`, guards and all, on a case. Where our render is right, it must find no drift."""

import os
import tempfile

from agents_lsp.hosts.registry import HOSTS
from agents_lsp.live.render import render_live
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.limits import RefusalError
from conformance.agents import TIME_LIMIT, path_with
from conformance.cases import Layout


def false_drift(case, host):
    """A line for each file that drifts, or for a run that fails where the static render has no doubt."""
    with tempfile.TemporaryDirectory() as base:
        layout = Layout(case, base)
        layout.environ |= {"PATH": path_with(os.path.join(base, "bin"), host), **TIME_LIMIT}
        options, snap = _options(layout), layout.snapshot()
        try:
            static = layout.prompt(host, **options)
        except RefusalError:
            return []
        try:
            live = render_live(snap, str(layout.start), HOSTS[host], RenderOptions(**options)).live
        except RefusalError as refusal:
            told = " ".join((*static.inexact_reasons, *static.notes))
            is_foretold = any(
                words in told for words in ("does not start", "never starts", "sends nothing for")
            )
            return [] if is_foretold else [str(refusal)]
        return [each.describe(snap.label(each.path)) for each in live.drift]


def _options(layout):
    match layout.case.get("event"):
        case {"read": name}:
            return {"read_files": (str(layout.path(name)),)}
        case {"subagent": name}:
            return {"agent": name}
        case {"invoke": name, **rest}:
            return {"invoke": name, "arguments": rest.get("args", "")}
    return {}
