"""`render --live` for Pi: the prompt that a run captured, with its parts traced to the static render's."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence

from agents_lsp.analysis.render import complete, render_prompt
from agents_lsp.analysis.withholding import without_credentials
from agents_lsp.hosts.pi.host import PI
from agents_lsp.hosts.pi.models import model_for
from agents_lsp.hosts.pi.notes import settings_notes
from agents_lsp.hosts.pi.resources.resolve import package_caveats
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, agent_folder
from agents_lsp.hosts.pi.wording import wording_of
from agents_lsp.live.pi.installed import ask_installed
from agents_lsp.live.pi.run import Capture, capture
from agents_lsp.live.pi.secrets import WITHHELD, reached_by_refs, without_files, without_pieces
from agents_lsp.model.prompt import UNTRACED, Drift, LiveRun, Message, Part, Prompt, RenderOptions, Tool
from agents_lsp.model.sources import Skip, Why
from agents_lsp.pi_tools.bundle.model import bundle_for
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

_STAND_IN_SECTION = regex(r"(?:\n\n)?<model>\n[^\n]*\bstand-in\b[^\n]*\n</model>")
_FILE_KINDS = ("instructions", "reference", "system", "append")
_SHORTEST_ALONE = 24
_TAG = r'</?[a-z][a-z_-]*(?: path="[^"\n]*")?>'
_TAG_LINE = regex(f"^({_TAG})$", re.M)
_MARKUP = regex(rf"{_TAG}|^- (?:\S+: )?\Z|\s", re.M)


def render_pi(snap: Snapshot, start: str, options: RenderOptions) -> Prompt:
    """Runs the workspace's code."""
    if options.agent is not None:
        raise RefusalError("A live render cannot show a subagent (`--agent`), as Pi itself starts none.")
    if options.read_files or options.invoke is not None:
        raise RefusalError(
            "A live render of Pi shows the first request, so it cannot go with `--for` or `--invoke`."
        )
    ask_installed(snap, "pi")
    # Whatever the static render refuses is refused before any code runs.
    render_prompt(snap, start, "pi", options)
    model = model_for(snap, start, options.model)
    name = f"{model.provider}/{model.id}" if model else None
    answer = capture(snap, start, bundle_for(snap, start), name, as_user=True)
    load = PI.load(snap, start)
    prompt = _live_prompt(snap, start, PI.render(load, options._replace(model=answer.model)), answer)
    # An extension may load what we took to be skipped.
    prompt = complete(load, prompt, options, sent_paths={part.path for part in prompt.parts})
    return without_credentials(snap, prompt)


def _live_prompt(snap: Snapshot, start: str, static: Prompt, capture: Capture) -> Prompt:
    text = capture.text if capture.model else _STAND_IN_SECTION.sub("", capture.text)

    def parts_of(text: str, known: Sequence[Part] = ()) -> tuple[Part, ...]:
        traced = trace(without_files(snap, start, text, capture.secrets), known)
        return tuple(each for part in traced for each in _without_secrets(part, capture))

    parts = parts_of(text, [*static.parts, *_other_references(snap, start, static)])
    messages = tuple(Message("extension", parts_of(each)) for each in capture.messages)
    tools = tuple(
        Tool(name, "".join(part.text for part in parts_of(said))) for name, said in capture.sent_tools
    )
    shown = (*(part.text for part in parts), *(each.text for each in messages), *(said for _, said in tools))
    inexact_reasons = list(_inexact_reasons(snap, start, capture, lacks_model=text != capture.text))
    if any(WITHHELD in each for each in shown):
        inexact_reasons.append("Text from a credentials file is withheld here. Pi does send it.")
    not_sent, expected = [*_not_sent(static.parts, parts)], {part.path for part in static.parts}
    drift = [Drift(skip.path, True, False) for skip in not_sent]
    drift += [Drift(part.path, False, True) for part in parts if part.path and part.path not in expected]
    version = ".".join(map(str, wording_of(snap).release or ())) or None
    return Prompt(
        static.host,
        parts,
        skipped=(*static.skipped, *not_sent),
        inexact_reasons=tuple(inexact_reasons),
        notes=tuple(settings_notes(snap, start)),
        messages=messages,
        tools=tools,
        context_window=capture.context_window,
        live=LiveRun(PI.id, version, tuple(dict.fromkeys(drift)), snap.root),
    )


def _other_references(snap: Snapshot, start: str, static: Prompt) -> Iterator[Part]:
    """An extension may follow refs that the static render does not."""
    expected = {part.path for part in static.parts}
    for path in reached_by_refs(snap, start):
        if path not in expected and snap.is_file(path) and snap.read(path).is_legible:
            yield Part(snap.read(path).verbatim, "reference", path)


def _without_secrets(part: Part, capture: Capture) -> Iterator[Part]:
    """A traced part is known to come from a harmless file, even if it shares a line with a secret one."""
    if part.kind not in (None, UNTRACED):
        yield part
        return
    for index, text in enumerate(without_pieces(part.text, capture.secrets).split(WITHHELD)):
        yield from [Part(WITHHELD, "placeholder", exact=False)] if index else ()
        yield from [part._replace(text=text)] if text else ()


def _inexact_reasons(snap: Snapshot, start: str, capture: Capture, *, lacks_model: bool) -> Iterator[str]:
    if lacks_model:
        yield "The <model> section is left out, as no model is known. Name one with `--model PROVIDER/ID`."
    if capture.model and capture.context_window is None:
        yield f"Pi does not know the model {code(capture.model)}, so a stand-in of that name was used."
    yield from package_caveats(snap, start)
    for folder in (agent_folder(snap), paths.child(start, PROJECT_FOLDER)):
        if snap.is_file(path := paths.child(folder, "mcp.json")):
            yield f"Not shown: what the MCP servers in {snap.label(path)} add, as none is started."


def _not_sent(static: Sequence[Part], live: Sequence[Part]) -> Iterator[Skip]:
    found = set(live)
    for part in static:
        if part.kind in _FILE_KINDS and part.path and part.exact and part.text and part not in found:
            yield Skip(part.path, Why.NOT_SENT, "the running Pi did not send it, or sent it changed")


def trace(text: str, static: Sequence[Part]) -> list[Part]:
    """Parts that spell `text`. Sections may have moved, so each static part is sought on its own."""
    known = [index for index, part in enumerate(static) if part.kind and part.exact and part.text]
    found: list[tuple[int, int, int]] = []
    # Long ones first, as a file may quote a shorter part.
    for index in sorted(known, key=lambda each: -len(static[each].text)):
        length = len(static[index].text)
        for start in _occurrences(text, static, index):
            after = bisect_left(found, (start + length,))
            if after == 0 or found[after - 1][1] <= start:
                insort(found, (start, start + length, index))
                break
    parts, position = [], 0
    for start, end, index in found:
        parts += [*_untraced(text[position:start]), static[index]]
        position = end
    return [*parts, *_untraced(text[position:])]


def _occurrences(text: str, static: Sequence[Part], index: int) -> Iterator[int]:
    """A short part counts only behind what introduces it: a tag, a path or a tool's name."""
    part = static[index]
    before = static[index - 1].text if index and not static[index - 1].kind else ""
    leads = [before] if before.strip() else []
    leads += [f'{part.path}">\n'] if part.path else []
    # A block with another file's name may hold the same text.
    is_labelled = part.path is not None and part.path in before
    if index == 0 or (len(part.text) >= _SHORTEST_ALONE and (not is_labelled or part.kind == "reference")):
        leads.append("")
    for lead in leads or [before]:
        start = text.find(lead + part.text)
        while start >= 0:
            end = start + len(lead) + len(part.text)
            # Alone it must end a line: the working folder is also the start of many a path.
            if lead or part.text.endswith("\n") or text[end : end + 1] in "\r\n":
                yield start + len(lead)
            start = text.find(lead + part.text, start + 1)


def _untraced(text: str) -> Iterator[Part]:
    """Cut at the tags, which like separators are no content."""
    for piece in filter(None, _TAG_LINE.split(text)):
        body = piece.strip() if _MARKUP.sub("", piece) else ""
        before, _, after = piece.partition(body) if body else (piece, "", "")
        yield from (part for part in (Part(before), Part(body, UNTRACED), Part(after)) if part.text)
