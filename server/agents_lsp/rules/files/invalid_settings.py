import re
from collections.abc import Iterator

from agents_lsp.analysis.misplaced import is_for_readers, is_home_copy
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.hosts.settings import Renamed, SettingsFile, Syntax, SyntaxFault, read_settings, syntax_fault
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


@rule("invalid-settings", Severity.WARNING, Scope.SETTINGS)
def invalid_settings(snap: Snapshot, folder: str) -> Iterator[Finding]:
    """An agent's settings file does not parse, or has a key that the agent cannot use.

    ## Why it matters
    Claude Code, Copilot CLI and Pi go on without any of the file's settings, and Gemini CLI, Codex and
    OpenCode do not start. A key under its old name, or in the wrong TOML table, does not load the files that
    it names.

    - `settings.json` in `.claude`, `.github/copilot` and `.pi` is strict JSON, and so is
      `settings.local.json` in the first two.
    - `.gemini/settings.json` may have comments, but no trailing comma or byte order mark.
    - `.codex/config.toml` is TOML 1.1. Its `model_instructions_file` must exist and hold text.
    - `opencode.json` and `opencode.jsonc` may have comments and trailing commas. Each `{file:path}` in them
      must exist, and an entry of `instructions` must match a file, unless that may be git-ignored.

    Types are checked for the keys about loading. One wrong type voids all of Claude Code's file, so
    some other common keys are checked there too. In a Pi bundle, `invalid-config` covers Pi's file.

    ## Example
    In `.gemini/settings.json`, where the key is now `fileName` inside `context`:
    ```json
    { "contextFileName": "AGENTS.md" }
    ```

    ## How to mend it
    Correct what the message names. `--fix` removes trailing commas and renames old keys. Only a
    file's first syntax error is reported.
    """
    enabled = enabled_hosts(snap, folder)
    # The file is a trace of its host, even where it is checked alone.
    for host in enabled.hosts if enabled.is_named else HOSTS.values():
        for path in host.settings_files(snap, folder):
            for finding in _findings(snap, host, folder, path):
                # A file that may hold credentials is never rewritten.
                yield finding._replace(fixes=()) if snap.is_secret(path) else finding


def _findings(snap: Snapshot, host: Host, folder: str, path: str) -> Iterator[Finding]:
    form = host.settings_format
    file = read_settings(snap, path, form.syntax)
    if fault := syntax_fault(snap, path, form.syntax):
        yield _unparsed(snap, host, path, fault)
        return
    for key, wanted in form.wrong_types(file):
        problem = f"{code(key)} must be {wanted.name}, so {host.title} {form.on_wrong_type}."
        span = _key_span(snap, host, path, tuple(key.split(".")))
        yield Finding(path, span, problem, "Correct its value.", (host.id,), merge_key=key)
    for span, cause, remedy, is_absence in host.settings_problems(snap, folder, path):
        if not (is_absence and _is_used_elsewhere(snap, host, folder)):
            yield Finding(path, span, f"{cause}.", f"{remedy}.", (host.id,), merge_key=cause)
    lost = [each for each in form.renamed if _is_lost(file, each)]
    for each in lost:
        old, new = code(".".join(each.old)), code(".".join(each.new))
        inside = f": {code(each.new[1])} inside the object {code(each.new[0])}" if each.new[1:] else ""
        # One at a time, as two fixes could each add the same object.
        edits = _renaming(snap, host, path, each) if each is lost[0] else ()
        yield Finding(
            path,
            _key_span(snap, host, path, each.old),
            f"{host.title} does not read the key {old}, so it has no effect.",
            f"Use {new}{inside}.",
            (host.id,),
            (Fix(f"Change it to {new}", edits, safe=True),) if edits else (),
            merge_key=each.old,
        )
    if form.syntax is Syntax.TOML:
        yield from _inside_tables(snap, host, file)


def _is_used_elsewhere(snap: Snapshot, host: Host, folder: str) -> bool:
    """A template, or someone's dotfiles, names the files of other projects."""
    way = paths.segments(folder, snap.root)
    return way[-1] == host.id or is_for_readers(way) or is_home_copy(snap, folder)


def _unparsed(snap: Snapshot, host: Host, path: str, fault: SyntaxFault) -> Finding:
    content = snap.read_settings(path)
    if not content.was_read:
        return Finding(
            path, fault.span, f"The file is not checked: {fault.cause}.", f"{fault.remedy}.", (host.id,)
        )
    edits = tuple(Edit(path, span, "") for span in fault.surplus)
    only_commas = all(content.text[span.start] == "," for span in fault.surplus)
    fix = Fix(f"Remove the {'trailing commas' if only_commas else 'comments'}", edits, safe=only_commas)
    problem = f"{host.title} {host.settings_format.on_error}: {fault.cause}."
    return Finding(path, fault.span, problem, f"{fault.remedy}.", (host.id,), (fix,) if edits else ())


def _is_lost(file: SettingsFile, key: Renamed) -> bool:
    """An old key beside the new one is there for older releases."""
    value = file.get(*key.old)
    return bool(value) and value not in (key.default, [key.default]) and file.get(*key.new) is None


def _inside_tables(snap: Snapshot, host: Host, file: SettingsFile) -> Iterator[Finding]:
    """A line that is added at the end of a TOML file lands in its last table."""
    # A profile or a subagent has settings of its own.
    pending = [value for name, value in file.values.items() if name not in ("profiles", "agents")]
    strays: set[str] = set()
    while pending:
        if isinstance(table := pending.pop(), dict):
            strays |= table.keys() & host.settings_format.types.keys() - file.values.keys()
            pending += table.values()
    for key in sorted(strays - {"projects"}):
        problem = f"{code(key)} stands in a table, but {host.title} reads it only at the top level."
        span = _key_span(snap, host, file.path, (key,))
        yield Finding(
            file.path, span, problem, "Move it above the first `[table]`.", (host.id,), merge_key=key
        )


def _key_span(snap: Snapshot, host: Host, path: str, keys: tuple[str, ...]) -> Span:
    text = snap.read_settings(path).text
    if host.settings_format.syntax is Syntax.TOML:
        found = re.search(rf"""^[ \t]*["']?({re.escape(keys[-1])})["']?[ \t]*=""", text, re.M)
        return Span(*found.span(1)) if found else Span(0, 0)
    from agents_lsp.syntax import jsonc

    root = jsonc.parse(text).root
    member = jsonc.member_at(root, keys) if root else None
    return member.span if member else Span(0, 0)


def _renaming(snap: Snapshot, host: Host, path: str, key: Renamed) -> tuple[Edit, ...]:
    from agents_lsp.syntax.jsonc_edits import move_member, string_literal

    span = _key_span(snap, host, path, key.old)
    if key.old[:-1] != key.new[:-1]:
        return tuple(Edit(path, *each) for each in move_member(snap.lines(path), key.old[0], *key.new))
    name = key.new[-1] if host.settings_format.syntax is Syntax.TOML else string_literal(key.new[-1])
    return (Edit(path, span, name),) if span.end else ()
