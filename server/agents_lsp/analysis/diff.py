"""What differs between all that hosts send at a git revision and in the working tree."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeVar

from agents_lsp.analysis.changes import Change, changed_lines, changes_between, merged
from agents_lsp.analysis.render import host_for, refuse_bad_config, render_prompt
from agents_lsp.analysis.states import HostState, host_state
from agents_lsp.analysis.withholding import without_credentials
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.model.prompt import Prompt, RenderOptions, divided
from agents_lsp.syntax.display import code, listed, printable
from agents_lsp.syntax.line_diff import hunks
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.revision import MissingObjectError, Revision, WorkingTree, resolve_revision
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot
from agents_lsp.workspace.tree import git_root

_Built = TypeVar("_Built")


class Row(NamedTuple):
    """Tokens; None where a side does not have the source."""

    source: str
    before: int | None
    after: int | None

    @property
    def change(self) -> int:
        return (self.after or 0) - (self.before or 0)

    @property
    def figures(self) -> tuple[str, ...]:
        sides = ("-" if tokens is None else f"{tokens:,}" for tokens in (self.before, self.after))
        return *sides, f"{self.change:+,}" if self.change else "0"


class Changes(NamedTuple):
    host: str
    root: str
    folder: str
    revision: str
    before: Prompt
    after: Prompt
    label: Callable[[str], str]
    notes: list[str]
    later: tuple[Change, ...] = ()
    """In what is listed or sent later, and in the files' states."""
    changed_for: tuple[Host, ...] = ()
    """If nothing differs, the other enabled hosts for which something does."""

    @property
    def differs(self) -> bool:
        return self.prompt_differs or bool(self.later)

    @property
    def prompt_differs(self) -> bool:
        return _texts(self.before) != _texts(self.after)

    @property
    def total(self) -> Row:
        before, after = (
            sum(map(estimate_tokens, _texts(each).values())) for each in (self.before, self.after)
        )
        return Row("Total", before, after)

    def rows(self) -> list[Row]:
        """The sources whose text changed, the largest change first. They add up to the total's change."""
        old, new = self._sources(self.before), self._sources(self.after)
        rows = [
            Row(name, *(estimate_tokens(side[name]) if name in side else None for side in (old, new)))
            for name in old | new
            if old.get(name) != new.get(name)
        ]
        rows.sort(key=lambda row: (-abs(row.change), row.source))
        before, after = (
            (total or 0) - sum(map(estimate_tokens, side.values()))
            for total, side in ((self.total.before, old), (self.total.after, new))
        )
        return rows if before == after else [*rows, Row("(tags and rounding)", before, after)]

    def lines(self, reword: Callable[[str], str] = str) -> Iterator[str]:
        for name, texts in self.changed_texts().items():
            yield from unified(name, self.revision, *map(reword, texts))

    def changed_texts(self) -> dict[str, tuple[str, str]]:
        old, new = _texts(self.before), _texts(self.after)
        return {
            name: (old.get(name, ""), new.get(name, ""))
            for name in old | new
            if old.get(name) != new.get(name)
        }

    def whole_texts(self) -> tuple[str, str]:
        """Before and after, for a diff view: the prompt, then what differs besides. Equal if nothing does."""
        before, after = self.before.whole_text, self.after.whole_text
        for name, (old, new) in self.changed_texts().items():
            if name.startswith("tool "):
                before, after = before + divided(name, old), after + divided(name, new)
        shown = changed_lines(before, after)
        for each in self.later:
            if each.texts is None:
                after += divided(each.subject, each.what)
            elif not set() < changed_lines(*each.texts) <= shown:
                before += divided(f"{each.subject} ({each.what})", each.texts[0])
                after += divided(f"{each.subject} ({each.what})", each.texts[1])
        return before, after

    def _sources(self, prompt: Prompt) -> dict[str, str]:
        texts = defaultdict(list)
        for part in prompt.parts:
            if part.path or part.kind:
                texts[self.label(part.path) if part.path else f"({part.kind})"].append(part.text)
        for message in prompt.messages:
            for part in message.parts:
                name = f"{self.label(part.path)} " if part.path else ""
                texts[f"{name}({message.kind})"].append(part.text)
        for tool in prompt.tools:
            texts[f"(tool {tool.name})"].append(tool.description)
        return {name: "".join(pieces) for name, pieces in texts.items()}


class AllChanges(NamedTuple):
    root: str
    folder: str
    revision: str
    hosts: list[Host]
    changes: list[Change]
    totals: list[Row]
    """For each host, the repository's tokens at the start."""
    notes: list[str]

    @property
    def differs(self) -> bool:
        return bool(self.changes)


class _Trees(NamedTuple):
    revision: Revision
    working: WorkingTree
    then: Snapshot
    now: Snapshot
    start: str
    old_notes: list[str]

    def enabled(self) -> list[Host]:
        """At either revision."""
        found = {host for snap in (self.then, self.now) for host in enabled_hosts(snap, self.start).hosts}
        return [host for host in HOSTS.values() if host in found]

    def states(self, host: Host, options: RenderOptions) -> tuple[HostState, HostState]:
        after = host_state(self.now, self.start, host, options)
        empty = HostState(host.load(self.then, self.start), Prompt(host.id, ()), {}, {})
        return self.or_empty(lambda: host_state(self.then, self.start, host, options), empty), after

    def or_empty(self, build: Callable[[], _Built], empty: _Built) -> _Built:
        """The change under review may be the one that lets the prompt be built."""
        try:
            return build()
        except MissingObjectError:
            raise
        except RefusalError as refusal:
            self.old_notes.append(f"The prompt counts as empty. {refusal}")
            return empty

    def is_edited(self, path: str) -> bool:
        """Without opening the file, so an edit counts only once it is staged."""
        return self.revision.object_id(path) != self.working.object_id(path)

    def other_starts(self, hosts: Iterable[Host]) -> Iterator[str]:
        """A note on edits that may reach a host only when it is started further down."""
        files = {
            path
            for host in hosts
            for snap in (self.then, self.now)
            for folder in host.load(snap, self.start).subfolders()
            for path in host.entry_files(snap, folder)
        }
        edited = sorted(path for path in files if self.then.read(path).text != self.now.read(path).text)
        if edited:
            yield (
                f"{listed([*map(self.now.label, edited)])} changed, but not for this start. "
                "For an agent that is started in a subfolder, pass that folder."
            )

    def notes(self, revision_name: str, prompts: Iterable[tuple[Prompt, Prompt]]) -> list[str]:
        notes, old_notes = [], list(self.old_notes)
        for before, after in prompts:
            notes += _remarks(self.now, after, before)
            old_notes += [*before.inexact_reasons, *before.notes]
        notes += [*self.working.notes(), "Git-ignored files are left out."]
        old_notes += self.revision.notes()
        notes += [f"At {revision_name}: {each}" for each in old_notes if each not in notes]
        return [*dict.fromkeys(notes)]


@contextmanager
def _trees(
    revision_name: str, start: str, inputs: Inputs, buffers: Mapping[str, str] | None = None
) -> Iterator[_Trees]:
    root = git_root(start)
    if root is None:
        raise RefusalError(f"{start} is not in a git repository, so there is no revision to compare with.")
    commit = resolve_revision(root, revision_name)
    with closing(Revision(root, commit)) as revision, closing(WorkingTree(root)) as working:
        revision.add_folder(start)
        working.add_folder(start)
        now = Snapshot(root, inputs, Reach.REPOSITORY, storage=working)
        for path, text in _as_stored(now, buffers or {}).items():
            now.set_buffer(path, text)
        refuse_bad_config(now, start)
        then, old_notes = _past_snapshot(revision, now, start)
        yield _Trees(revision, working, then, now, start, old_notes)


def _as_stored(stored: Snapshot, buffers: Mapping[str, str]) -> dict[str, str]:
    """Unsaved texts as git would take them: not those that it ignores or filters, and with its line ends."""
    disk, found = Snapshot(stored.root, stored.inputs, Reach.REPOSITORY), dict[str, str]()
    for path, text in buffers.items():
        if not paths.is_within(path, stored.root):
            continue
        if not disk.is_file(path):
            found |= {} if disk.is_ignored(path) else {path: text}
        elif stored.is_file(path):
            saved, kept = disk.read(path).text, stored.read(path).text
            if kept in (saved, saved.replace("\r\n", "\n")) and text.removeprefix("\ufeff") != saved:
                found[path] = text if kept == saved else text.replace("\r\n", "\n")
    return found


def changes_since(
    revision_name: str,
    start: str,
    inputs: Inputs,
    host_id: str | None,
    options: RenderOptions,
    ask_installed: Callable[[Snapshot, str], None],
    buffers: Mapping[str, str] | None = None,
) -> Changes:
    with _trees(revision_name, start, inputs, buffers) as trees:
        then, now = trees.then, trees.now
        host, main = host_for(now, start, host_id), options._replace(agent=None)
        ask_installed(now, host.id)
        then.inputs = now.inputs
        after = render_prompt(now, start, host.id, options)
        # What was skipped is not known of a prompt that cannot be built, so nothing counts as newly skipped.
        empty = Prompt(host.id, (), skipped=after.skipped)
        before = trees.or_empty(lambda: _past_prompt(trees, host, options), empty)
        changes = Changes(host.id, now.root, now.label(start), revision_name, before, after, now.label, [])
        found = changes_between(*trees.states(host, main), trees.is_edited)
        changes = changes._replace(later=_beside_the_prompt(changes, found, options))
        others = [each for each in trees.enabled() if each is not host]
        notes = trees.notes(revision_name, [(before, after)])
        notes += () if changes.differs else trees.other_starts([host])
        for other in [] if changes.differs else others:
            try:
                if changes_between(*trees.states(other, main), trees.is_edited):
                    changes = changes._replace(changed_for=(*changes.changed_for, other))
            except RefusalError as refusal:
                notes.append(f"Whether anything changed for {other.title} is not known. {refusal}")
    if not host_id and others:
        names = listed([*map(code, sorted(each.id for each in others))], "or")
        notes.append(f"Pass `--host` to compare the prompt of {names}.")
    return changes._replace(notes=notes)


def all_changes_since(
    revision_name: str,
    start: str,
    inputs: Inputs,
    options: RenderOptions,
    ask_installed: Callable[[Snapshot, str], None],
) -> AllChanges:
    with _trees(revision_name, start, inputs) as trees:
        then, now = trees.then, trees.now
        hosts = trees.enabled() or [host_for(now, start, None)]
        changes, totals, prompts = list[Change](), [], []
        for host in hosts:
            ask_installed(now, host.id)
        then.inputs = now.inputs
        for host in hosts:
            before, after = trees.states(host, options)
            changes += changes_between(before, after, trees.is_edited)
            totals.append(Row(host.title, before.start_tokens, after.start_tokens))
            old, new = without_credentials(then, before.prompt), without_credentials(now, after.prompt)
            # The changes themselves say what is skipped now.
            prompts.append((old, new._replace(skipped=())))
        notes = trees.notes(revision_name, prompts)
        notes += () if changes else trees.other_starts(hosts)
        return AllChanges(now.root, now.label(start), revision_name, hosts, merged(changes), totals, notes)


def _past_prompt(trees: _Trees, host: Host, options: RenderOptions) -> Prompt:
    """The skill or the command may be new, while the rest of the prompt is not."""
    try:
        return render_prompt(trees.then, trees.start, host.id, options)
    except RefusalError as refusal:
        if options.invoke is None or isinstance(refusal, MissingObjectError):
            raise
        prompt = render_prompt(trees.then, trees.start, host.id, options._replace(invoke=None))
        trees.old_notes.append(str(refusal))
        return prompt


def _beside_the_prompt(changes: Changes, found: list[Change], options: RenderOptions) -> tuple[Change, ...]:
    """What the diff of the prompt itself does not show."""
    if not changes.prompt_differs:
        # Of a subagent's prompt, the main agent's start is no part.
        return tuple(each for each in found if not (options.agent and each.is_start_only and each.texts))
    shown = {line for pair in changes.changed_texts().values() for line in changed_lines(*pair)}
    return tuple(
        each
        for each in found
        if each.is_withheld
        or not (each.is_start_only or (options.agent and each.texts and changed_lines(*each.texts) <= shown))
    )


def unified(name: str, revision: str, before: str, after: str) -> Iterator[str]:
    """With control characters as escapes."""
    yield printable(f"--- {name} at {revision}")
    yield printable(f"+++ {name} in the working tree")
    yield from map(printable, hunks(before, after))


def _past_snapshot(revision: Revision, now: Snapshot, start: str) -> tuple[Snapshot, list[str]]:
    """The change under review may be the one that repairs the config."""
    then = Snapshot(now.root, now.inputs, Reach.REPOSITORY, storage=revision)
    for path, _, message in config_for(then, start).problems:
        revision.replace(path, now.read(path).text.encode())
        instead = "the working tree's is" if now.is_file(path) else "the defaults are"
        repaired = Snapshot(now.root, now.inputs, Reach.REPOSITORY, storage=revision)
        return repaired, [f"{now.label(path)} is not valid, so {instead} used. {message}"]
    return then, []


def _remarks(now: Snapshot, after: Prompt, before: Prompt) -> list[str]:
    known = {skip.path for skip in before.skipped}
    skipped = (skip for skip in after.skipped if skip.path not in known)
    return [
        *(f"Now skipped: {now.label(skip.path)}: {skip.reason}." for skip in skipped),
        *after.inexact_reasons,
        *after.notes,
    ]


def _texts(prompt: Prompt) -> dict[str, str]:
    """All that the model gets, under the names that head the diff."""
    texts = {"prompt": prompt.text}
    for message in prompt.messages:
        name = f"message {message.kind}"
        texts[name] = f"{texts[name]}\n{message.text}" if name in texts else message.text
    return texts | {f"tool {tool.name}": tool.description for tool in prompt.tools}
