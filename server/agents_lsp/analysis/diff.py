"""What differs between the prompt at a git revision and that of the working tree."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from agents_lsp.analysis.render import host_for, render_prompt
from agents_lsp.hosts.registry import enabled_hosts
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.syntax.display import code, listed, printable
from agents_lsp.syntax.line_diff import hunks
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.revision import MissingObjectError, Revision, WorkingTree, resolve_revision
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot
from agents_lsp.workspace.tree import git_root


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

    @property
    def differs(self) -> bool:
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
        """The unified diff, with control characters as escapes."""
        old, new = _texts(self.before), _texts(self.after)
        for name in old | new:
            if old.get(name) != new.get(name):
                yield printable(f"--- {name} at {self.revision}")
                yield printable(f"+++ {name} in the working tree")
                yield from map(printable, hunks(reword(old.get(name, "")), reword(new.get(name, ""))))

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


def changes_since(
    revision_name: str,
    start: str,
    inputs: Inputs,
    host_id: str | None,
    options: RenderOptions,
    ask_installed: Callable[[Snapshot, str], None],
) -> Changes:
    root = git_root(start)
    if root is None:
        raise RefusalError(f"{start} is not in a git repository, so there is no revision to compare with.")
    commit = resolve_revision(root, revision_name)
    with closing(Revision(root, commit)) as revision, closing(WorkingTree(root)) as working:
        revision.add_folder(start)
        working.add_folder(start)
        now = Snapshot(root, inputs, Reach.REPOSITORY, storage=working)
        host = host_for(now, start, host_id).id
        ask_installed(now, host)
        after = render_prompt(now, start, host, options)
        then, old_notes = _past_snapshot(revision, now, start)
        try:
            before = render_prompt(then, start, host, options)
        except MissingObjectError:
            raise
        except RefusalError as refusal:
            before = Prompt(host, ())
            old_notes.append(f"The prompt counts as empty. {refusal}")
        notes = [*_remarks(now, after, before), *working.notes(), "Git-ignored files are left out."]
        old_notes += [*before.inexact_reasons, *before.notes, *revision.notes()]
        notes += [f"At {revision_name}: {each}" for each in old_notes if each not in notes]
        hosts = {each.id for snap in (then, now) for each in enabled_hosts(snap, start).hosts}
    if not host_id and (others := sorted(hosts - {host})):
        notes.append(f"Pass `--host` to compare the prompt of {listed([*map(code, others)], 'or')}.")
    return Changes(
        host, root, now.label(start), revision_name, before, after, now.label, [*dict.fromkeys(notes)]
    )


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
