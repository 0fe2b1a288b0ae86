"""Compare what an agent sent for a case in the format of sources.json with what we render."""

import re
import tempfile
from collections import Counter
from typing import NamedTuple

from agents_lsp.workspace.limits import RefusalError
from conformance.cases import MARKER, Layout, in_order

# Our own label of a file. The agents do not send it, and a path can hold a marker.
LABEL = re.compile(r"\n*==== .* ====\n")
ECHOING_HOSTS = ("claude", "codex")


class Rendered(NamedTuple):
    """The markers of a render."""

    text: list
    listed: list

    def after(self, start):
        kept = Rendered(self.text[: len(start.text)], self.listed[: len(start.listed)])
        assert kept == start, "an event must leave the start as it is"
        return Rendered(self.text[len(start.text) :], self.listed[len(start.listed) :])


NOTHING = Rendered([], [])


def differences(case, host, seen):
    """A line for each way in which our render differs from the markers that the agent was `seen` to send."""
    with tempfile.TemporaryDirectory() as base:
        layout = Layout(case, base)
        start = _rendered(layout, host)
        if seen.get("exits"):
            is_told = any("does not start" in note for note in layout.prompt(host).inexact_reasons)
            return [] if is_told and start == NOTHING else ["the agent does not start, unlike the render"]
        found = [*_compared(case, host, "start", seen["start"], start)]
        if "event" in case:
            sent = _without_echo(layout, host, seen["event"])
            found += _compared(case, host, "event", sent, _added(layout, host, start))
    return found


def _rendered(layout, host, **options):
    prompt = layout.prompt(host, **options)
    parts = [part for part in prompt.parts if part.path or not LABEL.fullmatch(part.text)]
    text = "".join(_with_withheld(layout, part) for part in parts)
    listed = "\n".join(each.text for each in prompt.listed if not each.is_in_text)
    return Rendered(MARKER.findall(text), MARKER.findall(listed))


def _with_withheld(layout, part):
    """The agent sends a file of credentials. We keep its place, and must not show it."""
    if not part.text.startswith("[agents-lsp: withheld, as the file is a credentials file"):
        return part.text
    return next(text for name, text in layout.case["files"].items() if str(layout.path(name)) == part.path)


def _added(layout, host, start):
    event = layout.case["event"]
    if "read" in event:
        return _rendered(layout, host, read_files=(str(layout.path(event["read"])),)).after(start)
    try:
        if "subagent" in event:
            return _rendered(layout, host, agent=event["subagent"])
        return _rendered(layout, host, invoke=event["invoke"], arguments=event.get("args", "")).after(start)
    except RefusalError:
        # Nothing answers to the name.
        return NOTHING


def _without_echo(layout, host, added):
    """What an event added, less the result of the read itself and the words that the user typed."""
    event = layout.case["event"]
    if "read" in event:
        own = MARKER.findall(layout.path(event["read"]).read_text("utf-8"))
        # A read that is refused has no result.
        return added[len(own) :] if added[: len(own)] == own else added
    typed = MARKER.findall(f"{event.get('invoke', '')} {event.get('args', '')}")
    # Any host sends a line as it is typed if it knows no such command.
    if host not in ECHOING_HOSTS and added != typed:
        return added
    rest = list(added)
    for marker in typed:
        if marker in rest:
            rest.remove(marker)
    return rest


def _compared(case, host, moment, sent, ours):
    """Order counts within the text. Where a host puts its listings is not modelled."""
    names = {marker: name for name, text in case["files"].items() for marker in MARKER.findall(text)}

    def named(markers):
        return ", ".join(f"{marker} of {names[marker]}" if marker in names else marker for marker in markers)

    theirs, rendered = Counter(sent), Counter(ours.text + ours.listed)
    if missing := theirs - rendered:
        yield f"{moment}: only the agent has {named(missing.elements())}"
    if extra := rendered - theirs:
        yield f"{moment}: only the render has {named(extra.elements())}"
    agent, render = ([each for each in markers if each not in ours.listed] for markers in (sent, ours.text))
    if theirs == rendered and in_order(case, host, agent) != in_order(case, host, render):
        yield f"{moment}: the agent's order is {named(agent)}; the render's is {named(render)}"
