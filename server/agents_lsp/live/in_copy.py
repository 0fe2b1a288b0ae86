"""Running an agent in a guarded copy of the project, and making a prompt of its request."""

import os
import re
from collections.abc import Iterator
from functools import cache

from agents_lsp.analysis.render import definition_named, render_prompt
from agents_lsp.analysis.withholding import without_credentials
from agents_lsp.hosts.base import Load
from agents_lsp.live import layout, process
from agents_lsp.live.agents.base import Agent, Launch
from agents_lsp.live.capture import Place, Turn, ask_version, capture
from agents_lsp.live.copy import Copy
from agents_lsp.live.process import LONGEST_REASON
from agents_lsp.live.request import TOOL_RESULT, Request
from agents_lsp.live.stand_in import GREETING, TASK, Script
from agents_lsp.live.tracing import trace
from agents_lsp.model.prompt import TOOL_DESCRIPTION, UNTRACED, LiveRun, Part, Prompt, RenderOptions, Tool
from agents_lsp.model.sources import Skip, SourceKind, Why
from agents_lsp.syntax.display import code, listed, printable
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

# Bun, in which some of the agents are written, runs what this file names before anything else.
_ACTIVE_FOR_ALL = ("bunfig.toml", ".bunfig.toml")


def render_agent(snap: Snapshot, start: str, agent: Agent, program: str, options: RenderOptions) -> Prompt:
    expected, load = (
        cache(lambda: render_prompt(snap, start, agent.host.id, options)),
        agent.host.load(snap, start),
    )
    # In the copy the key at fault may be gone, or the error be our own.
    if errors := agent.host.startup_errors(load):
        raise RefusalError(errors[0])
    # An event may name more files, or be refused. For a plain start the render waits until the agent boots.
    has_event = options.read_files or options.invoke is not None or options.agent is not None
    parts = expected().parts if has_event else ()
    active = (*_ACTIVE_FOR_ALL, *agent.active_names)
    with process.scratch_folder(program, {}, layout.clean_temporary_folder(snap, active)) as scratch:
        copy = Copy(snap, start, str(scratch / "copy"), agent.defuse)
        stubs = layout.fill(copy, load, parts, options.read_files, with_empty_files=agent.shows_folders)
        script = _script(agent, copy, load, options)
        copy.remove([*copy.folders, snap.inputs.home], active)
        guards = agent.guard(copy)
        guards = Launch(guards.arguments, {**_inherited(agent, copy), **guards.variables})
        # An agent may tell the model of its temporary folder, which must not read as one of ours.
        temporary = copy.folder(os.path.join(scratch.parent, "agent"))
        place = Place(*map(copy.moved, (start, snap.inputs.home, temporary)))
        turn = capture(agent, program, place, script, snap.inputs.environ, guards, options.model, expected)
        if turn.last is None:
            raise RefusalError(copy.restored(_failure(agent.host.title, turn, snap)))
        # Starting the agent once more would double the wait.
        version = agent.version_in(turn.last) or ask_version(program, place, snap.inputs.environ)
    prompt = _prompt(agent, copy, load, expected(), turn.last, version)
    if agent.adds_on_read and prompt.live and any(each.expected for each in prompt.live.drift):
        _refuse_if_unread(agent.host.title, copy, stubs, turn.last)
    return without_credentials(snap, prompt)


def _refuse_if_unread(title: str, copy: Copy, stubs: list[str], request: Request) -> None:
    """What is missing after a read that failed is no drift."""
    results = [block.text for block in request.blocks if block.role == TOOL_RESULT]
    failed = [text for text in results if layout.STUB not in text]
    if failed and len(results) - len(failed) < len(stubs):
        names = listed([*map(copy.snap.label, stubs)], "or")
        reason = redact(copy.restored(" ".join(failed[0].split())))[:LONGEST_REASON]
        raise RefusalError(
            f"{title} added nothing, as it did not read {names}, which in the copy is a line of text. "
            f"It said: {reason}"
        )


def _script(agent: Agent, copy: Copy, load: Load, options: RenderOptions) -> Script:
    reads = [agent.read(copy.moved(path)) for path in dict.fromkeys(options.read_files) if agent.adds_on_read]
    if options.agent is not None and options.invoke is not None:
        raise RefusalError("A live render cannot invoke a skill or a command inside a subagent.")
    if options.agent is not None:
        first = load.host.first_request(load, options.agent).sources
        name = next((each.name for each in first if each.kind is SourceKind.SUBAGENT), options.agent)
        return Script(calls=agent.start_subagent(name), subagent_calls=reads)
    if options.invoke is None:
        return Script(calls=reads)
    definition = definition_named(load, options.invoke)
    if definition is None:
        raise RefusalError(
            f"A live render cannot invoke {code(options.invoke)}, which is not listed at the start."
        )
    if definition.kind is SourceKind.SKILL:
        layout.add_names(copy, [paths.parent(definition.path)])
    script = agent.invoke(definition, agent.defuse("", _arguments_in(copy, options.arguments)))
    return script._replace(calls=[*reads, *script.calls])


def _arguments_in(copy: Copy, typed: str) -> str:
    """A definition may make a ref of any word."""

    def word_in(word: re.Match[str]) -> str:
        ref = "@" + word[0].removeprefix("@")
        copy.add(*(files := copy.targets(ref, copy.start)))
        return copy.confined(ref, copy.start)[len(ref) - len(word[0]) :] if files else word[0]

    return re.sub(r"[^\s\"']+", word_in, typed)


def _inherited(agent: Agent, copy: Copy) -> dict[str, str]:
    environ = copy.snap.inputs.environ
    named = {
        name: paths.resolve(copy.start, environ[name]) for name in agent.path_variables if environ.get(name)
    }
    return {
        **{name: environ[name] for name in agent.variables if name in environ},
        **{name: copy.moved(copy.place(path)) for name, path in named.items()},
    }


def _failure(title: str, turn: Turn, snap: Snapshot) -> str:
    if not turn.requests:
        return process.failure(title, turn.ending, process.time_limit(snap.inputs.environ))
    results = [block.text for block in turn.requests[-1].blocks if block.role == TOOL_RESULT]
    reason = " ".join(process.reasons_in(results[-1] if results else turn.ending.output))[:LONGEST_REASON]
    return f"{title} did not follow the stand-in's calls to their end: {reason or 'it gave no reason.'}"


def _prompt(
    agent: Agent, copy: Copy, load: Load, expected: Prompt, request: Request, version: str | None
) -> Prompt:
    snap, title = copy.snap, agent.host.title
    tools = [(Tool(tool.name, copy.restored(tool.description)), schema) for tool, schema in request.tools]
    kept_out = {
        path
        for part in expected.parts
        if (path := part.path) and snap.entry(path).real in copy.replaced and _is_whole_file(copy, part)
    }
    sent = {snap.entry(part.path).real for part in expected.parts if part.path}
    others = {
        path: text for path, text in copy.texts.items() if path not in sent and path not in copy.replaced
    }
    traced = trace([*_parts(copy, request, tools)], expected, others, {*kept_out, *agent.undecided(load)})
    gone = [
        Skip(each.path, Why.NOT_SENT, f"the running {title} did not send it")
        for each in traced.drift
        if each.expected
    ]
    surplus = {each.path for each in traced.drift if each.sent}
    names = listed([snap.label(path) for path in sorted(kept_out)])
    reasons = [f"The text of {names} is not shown, as {title} would also act on it."] * bool(kept_out)
    doubts = [each for each in expected.inexact_reasons if not any(words in each for words in agent.settles)]
    model = request.model
    return expected._replace(
        parts=tuple(traced.parts),
        listed=tuple(traced.listed),
        tools=tuple(tool for tool, _ in tools),
        skipped=(*(skip for skip in expected.skipped if skip.path not in surplus), *gone),
        inexact_reasons=(*doubts, *reasons, *copy.notes),
        notes=(
            *expected.notes,
            f"{title} ran once, not interactively, in a copy of the project with no git history"
            + (f", and asked for the model {code(model)}." if model else "."),
        ),
        live=LiveRun(agent.host.id, version, tuple(traced.drift), snap.root),
    )


def _is_whole_file(copy: Copy, part: Part) -> bool:
    """And not one value of a settings file, which the guards carry over."""
    text = copy.texts.get(copy.snap.entry(part.path or "").real, "")
    return part.parent is not None or part.text.strip() == text.strip()


def _parts(copy: Copy, request: Request, tools: list[tuple[Tool, str]]) -> Iterator[Part]:
    """Under dividers of ours. What we typed ourselves is left out."""
    blocks = [each for each in request.blocks if each.text.strip() not in (GREETING, TASK)]
    sections = [(block.role, block.text, UNTRACED) for block in blocks]
    sections += [
        (f"tool {tool.name}", f"{tool.description}\n\n{schema}", TOOL_DESCRIPTION) for tool, schema in tools
    ]
    for index, (title, text, kind) in enumerate(sections):
        yield Part("\n\n" * bool(index) + f"==== {printable(title)} ====\n")
        yield Part(
            copy.restored(text).rstrip("\n") if kind == TOOL_DESCRIPTION else copy.restored(text), kind
        )
