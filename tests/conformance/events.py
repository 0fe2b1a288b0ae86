"""Make a real agent read a file, invoke a skill or command, or start a subagent, and see what that adds."""

import re
import tempfile
from collections import Counter

from agents_lsp.live.replies import Call
from agents_lsp.live.request import Request
from agents_lsp.live.stand_in import GREETING
from conformance import agents
from conformance.agents import NoRequestError, agent
from conformance.cases import MARKER, Layout

REFUSAL = re.compile("Configuration is invalid|is not valid JSON")
SYSTEM_KEYS = ("system", "systemInstruction", "instructions")


def observed(case, host):
    """The markers of a case's "start" and of its "event", as sources.json describes them."""
    try:
        return _observed(case, host)
    except NoRequestError as error:
        if not REFUSAL.search(str(error)):
            raise
        return {"start": [], "exits": True}


def _observed(case, host):
    def run(script):
        """Each run gets a fresh copy, since agents write to their home."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as base:
            layout = Layout(case, base)
            sent = agents.requests(host, layout.start, layout.home, layout.environ, **script(layout))
            return [request.body for request in sent]

    match case.get("event"):
        case {"read": name}:
            requests = run(lambda layout: {"calls": [_read_call(host, layout.path(name))]})
            start, added = requests[0], _markers(requests[-1], requests[0])
        case {"subagent": name}:
            requests = run(lambda _: {"calls": agent(host).start_subagent(name), "subagent_calls": ()})
            own = next((request for request in requests if not Request(request).has_typed(GREETING)), None)
            start, added = requests[0], _markers(own)
        case {"invoke": name, **rest} if host == "gemini":
            start, added = _invoked_in_gemini(run, name, rest.get("args", ""))
        case {"invoke": name} if host == "copilot":
            # Only its interactive mode expands a typed name.
            requests = run(lambda _: {"calls": [Call("skill", {"skill": name})]})
            start, last = requests[0], requests[-1]["messages"][-1]
            added = _markers(last) if last["role"] == "user" else []
        case {"invoke": name, "by": "model"}:
            requests = run(lambda _: {"calls": [Call("skill", {"name": name})]})
            # An error lists the skills' names.
            is_loaded = any("<skill_content name=" in text for text in _strings(requests[-1]))
            start, added = requests[0], _markers(requests[-1]["messages"][-1]) if is_loaded else []
        case {"invoke": name, **rest} if host == "opencode":
            start, added = _invoked_in_opencode(run, name, rest.get("args", ""))
        case {"invoke": name, **rest}:
            start = run(lambda _: {})[0]
            added = _invoked(run, host, name, rest.get("args", ""), start)
        case _:
            return {"start": _markers(run(lambda _: {})[0])}
    return {"start": _markers(start), "event": added}


def _read_call(host, path):
    if not path.is_file():
        raise RuntimeError("the file to read is missing")
    return agent(host).read(str(path))


def _invoked(run, host, name, arguments, start):
    words = f"{name} {arguments}".strip()
    typed = f"${words}" if host == "codex" else f"/{words}"
    request = run(lambda _: {"prompt": typed})[0]
    is_command = not Request(request).has_typed(typed)
    if host == "pi" and not is_command:
        request = run(lambda _: {"prompt": f"/skill:{words}"})[0]
    return _markers(request, start)


def _invoked_in_gemini(run, name, arguments):
    """One run does for all, as Gemini is slow to start: the model sees what was typed only if no command
    answers to it, and then activates the skill."""
    typed, call = f"/{name} {arguments}".strip(), Call("activate_skill", {"name": name})
    requests = run(lambda _: {"prompt": typed, "calls": [call], "flags": ["--allowed-tools", call.tool]})
    first = requests[0]
    context = first["contents"][0]["parts"][0]
    start = {"systemInstruction": first["systemInstruction"], "contents": [context]}
    if Request(first).has_typed(typed):
        return start, _markers(requests[-1], first)
    return start, _markers(first["contents"][0]["parts"][1:])


def _invoked_in_opencode(run, name, arguments):
    """It asks the model nothing if no command or skill has the name."""
    start = run(lambda _: {})[0]
    try:
        request = run(lambda _: {"prompt": f"--command={name}", "flags": arguments.split()})[0]
    except NoRequestError:
        return start, []
    # A command may name another agent, whose prompt then takes the place of the usual one.
    *system, typed = request["messages"]
    usual = set(_markers(start))
    return start, [each for each in _markers(system) if each not in usual] + _markers(typed)


def _markers(request, earlier=None):
    """The markers of a request, less those in strings that an earlier one had too."""
    known = Counter(tuple(MARKER.findall(text)) for text in _strings(earlier))
    added = []
    for text in _strings(request):
        found = tuple(MARKER.findall(text))
        known[found] -= 1
        if known[found] < 0:
            added += found
    return added


def _strings(node):
    """Every string of a request, tool results and definitions too: system text first, tools last."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _strings(item)
    elif isinstance(node, dict):
        for key in sorted(node, key=lambda key: (key not in SYSTEM_KEYS, key == "tools")):
            yield from _strings(node[key])
