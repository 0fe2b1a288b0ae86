"""Spelling a ref so that every host that follows the file's refs loads its target."""

from collections.abc import Iterator, Sequence

from agents_lsp.analysis.notation import from_variable, split_variable, uses_braces
from agents_lsp.analysis.verdicts import InstructionFile, Reading
from agents_lsp.hosts.base import Load
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.model.sources import Source
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Markdown
from agents_lsp.syntax.refs import find_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot

_CONTEXT = 200
"""How much of a line on either side of a ref is tried along with it."""
_EMPHASIS = ("*", "_", "~")


def respell(snap: Snapshot, file: InstructionFile, ref: Ref, target: str, *, safe: bool) -> Fix | None:
    """The smallest change after which the ref loads `target`, if there is one that suits all hosts."""
    # On Windows a name with a backslash does lead to the target, but it is broken everywhere else.
    is_named = target == ref.target and "\\" not in ref.name
    name = ref.name if is_named else name_for(snap, file, target, like=ref.name)
    text = spell(snap, file, ref.span, name, target)
    if text is None and (other := name_for(snap, file, target, like=ref.name)) != name:
        # The path starts at another folder than the hosts do, so it may be meant for the model to follow.
        name, text, safe = other, spell(snap, file, ref.span, other, target), False
    if text is None or text == file.content.text[slice(*ref.span)]:
        return None
    if text.strip() == file.content.text[slice(*ref.span)]:
        title = f"Set {code(text.strip())} apart with {'spaces' if text[0] == text[-1] else 'a space'}"
    else:
        title = f"Write {code(text.strip())}"
    # Cutting off a fragment or a word changes what the text says.
    following = file.content.text[ref.span.end : ref.span.end + 2]
    cuts_word = text.endswith((" ", '"')) and (following[:1] == "#" or following[1:].isdigit())
    # Writing back a file with stray bytes would lose them.
    is_risky = file.content.fault is not None or _brings_fault(snap, file, ref, name, target)
    return Fix(title, (Edit(file.path, ref.span, text),), safe and not (cuts_word or is_risky))


def _brings_fault(snap: Snapshot, file: InstructionFile, ref: Ref, name: str, target: str) -> bool:
    """Whether loading the target sends a secret or garbled text, or one file twice."""
    real = snap.entry(target).real
    if snap.is_secret(target) or (snap.is_file(target) and snap.read(target).fault):
        return True
    return any(
        source.real == real and (source.via is None or source.via.spelling != name)
        for reading in file.readings
        if reading.follows_refs and real in reading.sent and real != ref.entry.real
        for source in reading.load.sources
    )


def name_for(snap: Snapshot, file: InstructionFile, target: str, like: str = "") -> str:
    """The path to `target` as a ref in `file` has to give it, in the style of the name `like`."""
    if like.startswith("~/") and paths.is_within(target, snap.inputs.home):
        name = "~/" + paths.relative(target, snap.inputs.home)
    elif anchored := from_variable(snap, file, target, like):
        name = anchored
    else:
        bases = [reading.source.base for reading in file.readings if reading.follows_refs]
        name = paths.relative(target, (bases or file.bases)[0])
        # A leading `~` would be read as the home folder.
        if (like.startswith("./") or name.startswith("~")) and name.split("/")[0] not in (".", ".."):
            name = "./" + name
    return name + "/" if snap.is_folder(target) and (like.endswith("/") or "/" not in name) else name


def spell(snap: Snapshot, file: InstructionFile, span: Span, name: str, target: str) -> str | None:
    """The text to put in place of `span`, from its `@` on, with any space that must set it apart."""
    text = file.content.text
    before = text[max(0, span.start - _CONTEXT) : span.start].rpartition("\n")[2]
    after = text[span.end : span.end + _CONTEXT].partition("\n")[0]
    followers = [reading for reading in file.readings if reading.follows_refs]
    if uses_braces(file):
        # A quote could end the TOML string around it.
        is_safe = set(name).isdisjoint("\"'\\")
        braced = f"@{{{name}}}"
        return (
            braced if is_safe and all(_loads(snap, each, braced, 0, target) for each in followers) else None
        )
    has_variable = bool(split_variable(file, name)[0])
    for candidate in _candidates(name, before, after):
        at = len(before) + candidate.index("@")
        line = before + candidate + after
        if (has_variable or _reads_as(line, at, name)) and all(
            _loads(snap, reading, line, at, target) for reading in followers
        ):
            return candidate
    return None


def import_line(snap: Snapshot, readers: Sequence[tuple[Load, Source]], target: str) -> str | None:
    """A new line that makes each of the hosts load `target` from its source."""
    name = paths.relative(target, readers[0][1].base)
    for line in _candidates(name, "", ""):
        if all(_loads(snap, Reading(*each, frozenset()), line, 0, target) for each in readers):
            return line
    return None


def blank_line_after(snap: Snapshot, file: InstructionFile, tag: Span, refs: Sequence[Ref]) -> Fix | None:
    """Ends the HTML block after the line `tag`, if all hosts then load `refs`, which follow it."""
    text = file.content.text
    newline = "\r\n" if text.startswith("\r", tag.end) else "\n"
    below = text[tag.end : refs[-1].span.end] + text[refs[-1].span.end :][:_CONTEXT].partition("\n")[0]
    for reading in (each for each in file.readings if each.follows_refs):
        found = reading.host.try_line(reading.load, reading.source, below)
        loaded = {tag.end + each.span.start for each in found if each.files}
        if any(ref.span.start not in loaded for ref in refs):
            return None
    is_risky = file.content.fault is not None or any(snap.read(ref.target).fault for ref in refs)
    edit = Edit(file.path, Span(tag.end, tag.end), newline)
    return Fix(f"Add a blank line after {code(text[slice(*tag)].strip())}", (edit,), not is_risky)


def _candidates(name: str, before: str, after: str) -> Iterator[str]:
    dotted = name if name.startswith(("./", "../", "~/", "/", "${")) else "./" + name
    plain = [] if any(char.isspace() for char in name) else [name, dotted]
    special = [f'"{name}"', f'"{dotted}"']
    if " " in name:
        special += [name.replace(" ", "\\ "), dotted.replace(" ", "\\ ")]
    # A space next to an emphasis mark would turn the mark into text.
    lefts = [""] if before.endswith(_EMPHASIS) or not before.strip("\t ") else ["", " "]
    rights = [""] if after.startswith(_EMPHASIS) or not after.strip() else ["", " "]
    for spellings in (plain, special):
        for left in lefts:
            for right in rights:
                yield from (f"{left}@{spelling}{right}" for spelling in spellings)


def _reads_as(line: str, at: int, name: str) -> bool:
    """Whether a reader would still take the text for a ref to `name`."""
    token = next((token for token in find_tokens(line, Markdown()) if token.start == at), None)
    return token is not None and any(each.text in (name, "./" + name) for each in token.names)


def _loads(snap: Snapshot, reading: Reading, line: str, at: int, target: str) -> bool:
    real = snap.entry(target).real
    return any(
        found.span.start == at and found.files and snap.entry(found.target).real == real
        for found in reading.host.try_line(reading.load, reading.source, line)
    )
