"""The edits that give a tool another name, or the reason why none can be right."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from agents_lsp.hosts.pi import package
from agents_lsp.hosts.pi.builtins import BUILTIN_TOOLS
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER
from agents_lsp.model.edits import Edit
from agents_lsp.pi_tools.bundle import mentions, references
from agents_lsp.pi_tools.bundle.mentions import Mention
from agents_lsp.pi_tools.bundle.model import Bundle, bundle_at
from agents_lsp.pi_tools.bundle.references import BundleFiles
from agents_lsp.pi_tools.source.model import Place
from agents_lsp.pi_tools.source.name_strings import name_strings
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.editable import hard_link_id, why_not_editable
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot

# What the APIs of the large model providers all accept.
_VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class Renaming(NamedTuple):
    edits: list[Edit]
    after: Snapshot
    """With the edits made."""
    left: list[Place]
    """Where the old name still stands as a word, which may or may not mean the tool."""


def renamable(snap: Snapshot, bundle: Bundle, mention: Mention) -> list[Bundle]:
    """The bundles that have the tool. Refuses a tool that no new name would suit."""
    name = mention.names[0]
    if mention.entry in bundle.catalog.globs:
        raise RefusalError(f"{code(name)} is a glob, and no tool's name. Rename the tools one by one.")
    if mention.names[1:]:
        names = listed([*map(code, mention.names)], most=5)
        raise RefusalError(f"This registers {names}. Start from the name of one of them.")
    if name in BUILTIN_TOOLS:
        raise RefusalError(f"{code(name)} is built into Pi, so it cannot be renamed.")
    if not references.registrations(snap, bundle, name):
        raise RefusalError(f"No source in this bundle shows a tool {code(name)}, so it cannot be renamed.")
    bundles = references.bundles_sharing(snap, bundle, name)
    for tool in (tool for each in bundles for tool in references.registrations(snap, each, name)):
        if tool.package:
            owner = code(tool.package)
            raise RefusalError(f"{code(name)} belongs to the package {owner}, so it cannot be renamed.")
        if all(each.span != tool.place.span for each in name_strings(snap, tool.place.path, name)):
            where = label(snap, tool.place)
            raise RefusalError(f"The name {code(name)} is computed at {where}. Only a string can be renamed.")
    return bundles


def renaming(wide: Snapshot, bundles: Sequence[Bundle], old: str, new: str) -> Renaming:
    snap, files = wide.shared, references.files_of(wide, bundles)
    _check_readable(snap, bundles, files)
    _check_new_name(snap, bundles, old, new)
    _check_exclusions(snap, bundles, files, old)
    found = references.references_to(wide, bundles, files, old)
    by_path: dict[str, list[Span]] = {}
    for path, span in sorted(found.declarations | found.uses):
        by_path.setdefault(path, []).append(span)
    texts = {}
    for path, spans in by_path.items():
        if reason := why_not_editable(wide, path):
            raise RefusalError(f"{code(snap.label(path))} names the tool and cannot be updated: it {reason}.")
        text = wide.read(path).text
        for start, end in reversed(spans):
            text = text[:start] + _spelled(text[start:end], old, new) + text[end:]
        texts[path] = text
    after = Snapshot(snap.root, snap.inputs, buffers={**snap.buffers, **texts})
    _check_tools(snap, after, bundles, old, new)
    edits = [
        Edit(path, span, _spelled(wide.read(path).text[span.start : span.end], old, new))
        for path in _once_each(wide, texts)
        for span in by_path[path]
    ]
    return Renaming(edits, after, _left(after.widened(), bundles, files, old))


def label(snap: Snapshot, place: Place) -> str:
    return code(f"{snap.label(place.path)}:{snap.lines(place.path).line_of(place.span.start) + 1}")


def _spelled(written: str, old: str, new: str) -> str:
    """A name that is written with escapes is replaced together with its quotes."""
    return new if written == old else f'"{new}"'


def _check_readable(snap: Snapshot, bundles: Sequence[Bundle], files: BundleFiles) -> None:
    """A mistake in one of these files may hide a use of the name."""
    mistakes = [
        *(each[:2] for bundle in bundles for file in bundle.config_files for each in file.invalid),
        *(each[:2] for path in files.configs for each in config_for(snap, paths.parent(path)).problems),
    ]
    if mistakes:
        raise RefusalError(f"Mend the error at {label(snap, Place(*min(mistakes)))} first.")


def _check_new_name(snap: Snapshot, bundles: Sequence[Bundle], old: str, new: str) -> None:
    if not _VALID_NAME.fullmatch(new):
        raise RefusalError(
            f"{code(new) if new.strip() else 'A blank'} is no name for a tool. Use up to 64 ASCII letters, "
            "digits, `_` and `-`, and start with a letter or `_`."
        )
    for bundle in bundles:
        catalog, path = bundle.catalog, code(snap.label(bundle.catalog.file.path))
        if new in (*BUILTIN_TOOLS, *package.TOOLS) or references.registrations(snap, bundle, new):
            raise RefusalError(f"There is a tool {code(new)} already.")
        if new in catalog.entries:
            raise RefusalError(f"{path} has an entry {code(new)} already.")
        before, after = catalog.entry_for(old), catalog.entry_for(new)
        if old not in catalog.entries and (glob := before or after) and before != after:
            change = "no longer" if before else "newly"
            raise RefusalError(
                f"The entry {code(glob.key)} in {path} would {change} apply to the tool. "
                f"Give {code(old)} an entry of its own first."
            )


def _check_exclusions(snap: Snapshot, bundles: Sequence[Bundle], files: BundleFiles, old: str) -> None:
    for other in references.all_bundles(snap):
        config = config_for(snap, other.root)
        path = paths.child(config.folder, CONFIG_NAME)
        is_shared = path in files.configs and old in config.pi.subagent_exclude_tools
        if is_shared and other not in bundles and references.registrations(snap, other, old):
            raise RefusalError(
                f"In {code(snap.label(path))}, {code(old)} also stands for another tool, "
                f"that of {code(snap.label(other.folder))}."
            )


def _check_tools(snap: Snapshot, after: Snapshot, bundles: Sequence[Bundle], old: str, new: str) -> None:
    """The string may be part of another tool's name, or decide whether one is registered."""
    for bundle in references.all_bundles(snap):
        names = [tool.name for tool in mentions.registered(snap, bundle)]
        expected = Counter(new if name == old and bundle in bundles else name for name in names)
        edited = bundle_at(after, bundle.folder)
        found = Counter(tool.name for tool in (mentions.registered(after, edited) if edited else ()))
        if changed := sorted((expected - found) or (found - expected)):
            raise RefusalError(
                f"Other code depends on this string: {code(changed[0])} would not be registered as it should."
            )


def _once_each(snap: Snapshot, texts: dict[str, str]) -> list[str]:
    """Hard links are one file, which is edited under the name that is open."""
    kept: dict[object, str] = {}
    for path in sorted(texts, key=lambda each: each not in snap.buffers):
        first = kept.setdefault(hard_link_id(path) or path, path)
        if texts[first] != texts[path]:
            names = listed([code(snap.label(each)) for each in (first, path)])
            raise RefusalError(f"{names} are one file (a hard link), but need different text.")
    return [*kept.values()]


def _left(after: Snapshot, bundles: Sequence[Bundle], files: BundleFiles, old: str) -> list[Place]:
    searched = files.sources | files.texts | files.definitions
    for bundle in bundles:
        searched |= {file.path for file in bundle.config_files}
        searched.add(paths.resolve(bundle.root, f"{PROJECT_FOLDER}/settings.json"))
    word = re.compile(rf"(?<![\w/-]){re.escape(old)}(?![\w/-])", re.ASCII)
    found = [(path, match) for path in sorted(searched) for match in word.finditer(after.read(path).text)]
    # A string that is just the name goes first, as code may depend on it.
    found.sort(key=lambda each: not _is_quoted(each[1]))
    return [Place(path, Span(*match.span())) for path, match in found]


def _is_quoted(word: re.Match[str]) -> bool:
    return word.string[word.start() - 1 : word.end() + 1] in (f'"{word[0]}"', f"'{word[0]}'")
