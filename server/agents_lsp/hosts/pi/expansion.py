"""How an extension expands refs for Pi: line by line, and blind to Markdown."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agents_lsp.hosts.pi.settings import agent_folder, is_trusted, project_settings
from agents_lsp.model.sources import Import, Reason, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span, utf16_key
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import FOLDER_REF_FILES, MIB, PROMPT_BYTES
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import target_of
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Kind

CONTEXT_END = "</project_context>"
MARKDOWN_MODE_BYTES = 102_400

_JS_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_REF = regex(rf'@(?<![^ \t\n]@)(?:"([^"\n]*?)(?:"|(?=\r?\n)|\Z)|([^{_JS_SPACE}]+))')
_OUR_PACKAGE = regex(r"agents-lsp|editors[/\\]pi[/\\]?\Z")
_TOO_LARGE = f"it takes the prompt past the limit of {PROMPT_BYTES // MIB} MiB"
_REFER_TO_LESS = "Refer to the files that matter"
_UNTRUSTED = "it lies outside the project, which is not trusted"
_PLAIN_PI = Reason(Why.NOT_EXPANDED, "plain Pi leaves refs as text")
_ONE_HOP = Reason(Why.TOO_DEEP, "it does not expand refs inside a file that a ref brought in")
_ASSUMED = (
    "Plain Pi leaves refs as text; an extension that expands them is assumed. "
    "Set `pi.refs` in .agents-lsp.toml to say which holds."
)


class Expansion(NamedTuple):
    mode: str
    assumption: str | None = None

    @property
    def tag(self) -> str:
        return "project_references" if self.mode == "markdown" else "project_reference"


def expansion_for(snap: Snapshot, start: str, *, has_owner: bool) -> Expansion:
    if mode := config_for(snap, start).pi.refs:
        return Expansion(mode)
    if has_owner:
        # Only the extension that owns a bundle's prompt may rewrite it.
        return Expansion("off")
    settings = project_settings(snap, start)
    if settings or snap.reach is Reach.MACHINE:
        from agents_lsp.hosts.pi import file_reference, package

        if mode := file_reference.installed_mode(snap, start):
            return Expansion(mode)
        if package.is_installed(snap, start):
            return Expansion("all")
    for key in ("packages", "extensions"):
        for item in settings[key] if isinstance(settings.get(key), list) else ():
            source = str(item.get("source") if isinstance(item, dict) else item)
            if _OUR_PACKAGE.search(source) and not source.startswith(("!", "-")):
                return Expansion("all")
    return Expansion("all", _ASSUMED)


def expand(snap: Snapshot, start: str, sources: Iterable[Source], mode: str) -> list[Source]:
    """The same sources with their imports, and then the files that those bring in."""
    scanned, references = [], []
    first_by_spelling: dict[str, Import] = {}
    cut_by, room = None, PROMPT_BYTES
    for source in sources:
        if mode == "all" and cut_by is None and CONTEXT_END in source.content.text:
            cut_by = source.path
        if source.unfollowed or mode == "off":
            scanned.append(source._replace(unfollowed=source.unfollowed or _PLAIN_PI))
            continue
        imports, boundary = {}, _boundary(snap, start, source.path)
        for found in _imports_in(snap, source, mode):
            if boundary and found.files and not paths.is_within(snap.entry(found.target).real, boundary):
                found = Import(
                    *found[:4], skip=Skip(found.target, Why.UNTRUSTED, _UNTRUSTED, "Trust the project")
                )
            earlier = first_by_spelling.setdefault(found.spelling, found)
            if cut_by:
                found = _cut_off(snap, found, cut_by)
            elif earlier is not found and _takes_name(found.spelling, mode):
                found = _repeated(snap, found, earlier)
            elif found.files:
                # Past the limit nothing more is read, however many files the refs name.
                for reference in _references(snap, found):
                    if room < 0:
                        break
                    references.append(reference)
                    room -= reference.content.size * reference.content.was_read
                if room < 0:
                    found = Import(*found[:4], skip=Skip(found.target, Why.LIMIT, _TOO_LARGE, _REFER_TO_LESS))
            imports[found.span.start] = found
        scanned.append(source._replace(imports=imports))
    return scanned + references


def scan(snap: Snapshot, holder: str, text: str, mode: str) -> Iterator[Import]:
    """The refs in `text`, each as if it were the only one."""
    base = os.path.dirname(holder)
    for span, spelling in mentions(text):
        name = spelling.removesuffix("/")
        target = target_of(snap, base, "~/" + name[1:] if name.startswith("~") else name)
        yield Import(holder, span, spelling, target, *_resolve(snap, target, spelling, mode))


def mentions(text: str) -> Iterator[tuple[Span, str]]:
    for match in _REF.finditer(text):
        spelling = match[2] or match[1]
        if "." in spelling or "/" in spelling:
            yield Span(*match.span()), spelling


def why_not_taken(text: str, ref: Span) -> str:
    before = text[ref.start - 1] if ref.start else "\n"
    if before not in " \t\n":
        shown = f"U+{ord(before):04X}" if before.isspace() else code(before)
        return f"it takes an `@` only after a space, a tab or a line feed, and this one follows {shown}"
    return "it takes only names that hold a `.` or a `/`"


def _boundary(snap: Snapshot, start: str, holder: str) -> str | None:
    """The folder that the refs of this file may not leave, if the project is not trusted."""
    folder = paths.parent(holder)
    if is_trusted(snap, start) or folder == agent_folder(snap):
        return None
    real = snap.entry(folder).real
    return snap.root if paths.is_within(real, snap.root) else real


def _imports_in(snap: Snapshot, source: Source, mode: str) -> tuple[Import, ...]:
    """A running Pi may hold other text than the file does."""
    if source.content.text == snap.read(source.path).text:
        return _imports_of(snap, source.path, mode)
    return tuple(scan(snap, source.path, source.content.text, mode))


@query
def _imports_of(snap: Snapshot, path: str, mode: str) -> tuple[Import, ...]:
    return tuple(scan(snap, path, snap.read(path).text, mode))


def _references(snap: Snapshot, found: Import) -> Iterator[Source]:
    for path in found.files:
        real = snap.entry(path).real
        yield Source(
            SourceKind.REFERENCE, path, real, snap.read(path), paths.parent(real), found, {}, _ONE_HOP
        )


def _cut_off(snap: Snapshot, found: Import, cut_by: str) -> Import:
    reason = f"{code(snap.label(cut_by))} holds {code(CONTEXT_END)}, which ends the search for refs"
    skip = Skip(found.target, Why.NOT_RECOGNIZED, reason, "Remove or escape that tag", cut_by)
    return Import(*found[:4], skip=skip)


def _repeated(snap: Snapshot, found: Import, earlier: Import) -> Import:
    if earlier.target == found.target:
        skip = earlier.skip or Skip(found.target, Why.ALREADY_SENT, "an earlier ref has loaded it")
    else:
        reason = _taken(snap, earlier.holder)
        skip = Skip(found.target, Why.NAME_TAKEN, reason, "Spell the path another way", earlier.holder)
    return Import(*found[:4], skip=skip)


@query
def _taken(snap: Snapshot, holder: str) -> str:
    return f"it drops a spelling that it has seen before, and {code(snap.label(holder))} has this one"


_Resolved = tuple[tuple[str, ...], Skip | None, tuple[Skip, ...]]


def _resolve(snap: Snapshot, target: str, spelling: str, mode: str) -> _Resolved:
    kind = snap.entry(target).kind
    if mode == "markdown" and kind is not Kind.MISSING:
        if not _takes_name(spelling, mode):
            return (), _wrong_type(target, kind), ()
        if skip := _too_large(snap, target, mode):
            return (), skip, ()
    if kind is Kind.FOLDER:
        return _resolve_folder(snap, target, mode)
    return ((target,), None, ()) if kind is Kind.FILE else ((), not_a_file(target, kind), ())


@query
def _resolve_folder(snap: Snapshot, folder: str, mode: str) -> _Resolved:
    names = snap.names(folder)
    files, left_out = [], []
    for name in sorted(names, key=utf16_key):
        path = paths.child(folder, name)
        if skip := _member_refusal(snap, path, names[name], mode):
            left_out.append(skip)
        else:
            files.append(path)
        if len(files) > FOLDER_REF_FILES:
            reason = f"the folder is past the limit of {FOLDER_REF_FILES:,} files a folder ref"
            return (), Skip(folder, Why.LIMIT, reason, _REFER_TO_LESS), ()
    if files:
        return tuple(files), None, tuple(left_out)
    wanted = "Markdown file" if mode == "markdown" else "regular file"
    reason = f"the folder has no {wanted} directly in it" if names else "the folder is empty"
    return (), Skip(folder, Why.EMPTY, reason, "Refer to the files themselves"), tuple(left_out)


def _member_refusal(snap: Snapshot, path: str, kind: Kind, mode: str) -> Skip | None:
    name = os.path.basename(path)
    if kind is Kind.FOLDER:
        return Skip(path, Why.FOLDER, "a folder ref goes one level deep")
    if kind is not Kind.FILE:
        return Skip(path, Why.FILE_TYPE, f"it is {kind.value}, which a folder ref leaves out")
    if mode == "markdown" and (name.startswith(".") or not name.endswith((".md", ".mdc"))):
        return Skip(path, Why.FILE_TYPE, "a folder ref gives only .md and .mdc files, and no dot files")
    if snap.reach is Reach.SHARED and snap.entry(path).kind is Kind.IGNORED:
        return Skip(path, Why.UNSEEN, "it is git-ignored")
    return _too_large(snap, path, mode)


def _takes_name(spelling: str, mode: str) -> bool:
    """All from the last dot after the last `/` counts as the extension, even in a dot file or a folder."""
    if mode != "markdown":
        return True
    _, dot, extension = spelling.rpartition("/")[2].rpartition(".")
    return not dot or extension in ("md", "mdc")


def _wrong_type(path: str, kind: Kind) -> Skip:
    if kind is Kind.FOLDER:
        reason = "in `markdown` mode it takes a dot in a folder's name for the start of an extension"
        return Skip(path, Why.FILE_TYPE, reason, "End the ref with a `/`")
    reason = "in `markdown` mode it loads only .md and .mdc files"
    return Skip(path, Why.FILE_TYPE, reason, "Move the text to a Markdown file, or tell the model to read it")


def _too_large(snap: Snapshot, path: str, mode: str) -> Skip | None:
    if mode == "markdown" and snap.is_file(path) and snap.read(path).size > MARKDOWN_MODE_BYTES:
        reason = f"in `markdown` mode it skips files over {MARKDOWN_MODE_BYTES:,} bytes"
        return Skip(path, Why.TOO_LARGE, reason, "Split the file")
    return None
