"""Starting the user's Pi with its extensions, up to its first request. Only a shell calls this."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from agents_lsp.hosts.pi.host import PI
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, agent_folder, is_trusted
from agents_lsp.live import process
from agents_lsp.live.pi.secrets import Secret, secrets_in_reach, without_keys, without_pieces
from agents_lsp.live.pi.shadow import build_shadow
from agents_lsp.live.programs import required_program
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

_STAND_IN = "agents-lsp/stand-in"
_GREETING = "hi"
_UNKNOWN_MODEL = regex(r"^Error: (?:Unknown provider|Model .* not found|No models available)", re.M)
_NO_MCP = "--no-mcp"


class Registration(NamedTuple):
    name: str
    extension: str
    """The entry file, or `builtin:NAME`."""
    callers: tuple[str, ...]
    """The files on the stack when it was registered, innermost first. Empty if Pi hid that."""


class Capture(NamedTuple):
    """The first request of a start, as it would have been sent. It may still hold secrets."""

    text: str
    messages: tuple[str, ...]
    sent_tools: tuple[tuple[str, str], ...]
    """By name and description."""
    registered: tuple[Registration, ...]
    model: str | None
    """As PROVIDER/ID, unless none was named."""
    context_window: int | None
    """None if a stand-in took the model's place."""
    secrets: tuple[Secret, ...]


def capture(
    snap: Snapshot, start: str, bundle: Bundle | None, model: str | None, *, as_user: bool
) -> Capture:
    """`snap` reaches the whole machine. Without `as_user`, Pi gets none of the user's own set-up."""
    program, seconds = required_program(snap, PI), process.time_limit(snap.inputs.environ)
    _refuse_migration(snap, start)
    files = {"capture.js": Path(__file__).with_name("capture.js").read_text(encoding="utf-8")}
    with process.scratch_folder(program, files) as scratch:
        build_shadow(snap, scratch / "agent", start, bundle, as_user=as_user)
        ending, is_stand_in = _run(snap, start, program, scratch, model, seconds)
        opened = [path for path in _opened(scratch) if not paths.is_within(path, str(scratch))]
        secrets = secrets_in_reach(snap, start, opened)
        shadow, agent = str(scratch / "agent"), agent_folder(snap)
        if ending.status != 0 or not (scratch / "answer.json").exists():
            said = without_pieces(ending.output.replace(shadow, agent), secrets)
            raise RefusalError(process.failure("Pi", ending._replace(output=said), seconds))
        answer = (scratch / "answer.json").read_text(encoding="utf-8", errors="replace")
    for spell in (str, lambda path: path.replace("\\", "/")):
        old, new = (json.dumps(spell(path), ensure_ascii=False)[1:-1] for path in (shadow, agent))
        answer = answer.replace(old, new)
    try:
        found = _read(json.loads(answer), secrets)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise RefusalError("Pi's request has a shape that this agents-lsp cannot read.") from error
    return found._replace(context_window=None) if is_stand_in and found.model in (None, model) else found


def _refuse_migration(snap: Snapshot, start: str) -> None:
    old, new = (os.path.join(start, PROJECT_FOLDER, name) for name in ("commands", "prompts"))
    if os.path.exists(old) and not os.path.exists(new):
        raise RefusalError(
            f"Pi was not run, as its start-up would rename {code(snap.label(old))} to "
            f"{code(snap.label(new))}. Rename it yourself first."
        )


def _run(
    snap: Snapshot, start: str, program: str, scratch: Path, model: str | None, seconds: float
) -> tuple[process.Ending, bool]:
    """Also says whether a stand-in took the model's place."""
    environment = {
        **without_keys(snap.inputs.environ),
        **process.confined_to(scratch),
        "PATH": process.absolute_path(snap.inputs.environ),
        "AGENTS_LSP_SCRATCH": str(scratch),
    }
    environment.pop("PI_CODING_AGENT_SESSION_DIR", None)
    is_stand_in, model = model is None, model or _STAND_IN
    flags = ["--no-session", _NO_MCP, "--approve" if is_trusted(snap, start) else "--no-approve"]
    has_servers = os.path.exists(os.path.join(start, PROJECT_FOLDER, "mcp.json"))
    while True:
        question = {"standIn": model.split("/", 1) if is_stand_in else None}
        (scratch / "question.json").write_text(json.dumps(question), encoding="utf-8")
        arguments = [
            *flags,
            "--model",
            model,
            "--extension",
            str(scratch / "capture.js"),
            "--print",
            _GREETING,
        ]
        ending = process.run([program, *arguments], start, environment, seconds)
        if not ending.status:
            return ending, is_stand_in
        if _NO_MCP in flags and re.search(f"Unknown option.*{_NO_MCP}", ending.output) and not has_servers:
            flags.remove(_NO_MCP)  # Pi before 1.0.4. The shadow names no server either.
        elif not is_stand_in and _UNKNOWN_MODEL.search(ending.output):
            is_stand_in = True
        else:
            return ending, is_stand_in


def _opened(scratch: Path) -> list[str]:
    log = scratch / "reads.jsonl"
    # The piece after the last line end is empty, or was cut short by the end of Pi.
    return [json.loads(line) for line in log.read_bytes().split(b"\n")[:-1]] if log.exists() else []


def _read(answer: Any, secrets: tuple[Secret, ...]) -> Capture:
    payload, model = answer["payload"], answer["model"]
    messages = [(each["role"], _text_of(each.get("content"))) for each in payload["messages"]]
    has_prompt = bool(messages) and messages[0][0] in ("system", "developer")
    text = messages.pop(0)[1] if has_prompt else ""
    functions = [tool.get("function") or tool.get("custom") or tool for tool in payload.get("tools") or ()]
    name, window = f"{model['provider']}/{model['id']}", model.get("contextWindow")
    return Capture(
        text,
        tuple(said for role, said in messages if said and (role, said) != ("user", _GREETING)),
        tuple((str(each.get("name") or each["type"]), each.get("description") or "") for each in functions),
        tuple(
            Registration(each["name"], each["extension"], tuple(each["callers"])) for each in answer["tools"]
        ),
        None if name == _STAND_IN else name,
        window if isinstance(window, int) and window > 0 else None,
        secrets,
    )


def _text_of(content: Any) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())
