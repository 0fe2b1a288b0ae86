"""The files that Codex sends, and where its budget of bytes ends them."""

import codecs
import os

from agents_lsp.hosts.ancestry import files_named, folders_down_to
from agents_lsp.hosts.codex.settings import MAX_BYTES, home_folder, settings_for
from agents_lsp.model.sources import Cut, Skip, Source, Why
from agents_lsp.syntax.display import code, plural
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Reach, Snapshot

FILE_NAMES = ("AGENTS.override.md", "AGENTS.md")

_UNFOLLOWED = "it never expands refs"
_MAKE_ROOM = f"Shorten the files, or raise {code(MAX_BYTES)} in `.codex/config.toml`"


def home_file(snap: Snapshot) -> tuple[list[Source], list[Skip]]:
    """Here, unlike in a project, an empty override hides nothing."""
    if snap.reach is not Reach.MACHINE:
        return [], []
    found, skipped = files_named(snap, home_folder(snap), FILE_NAMES)
    chosen, hidden = _first([source for source in found if not _is_blank(source.content)])
    return chosen, skipped + hidden


def project_files(snap: Snapshot, start: str) -> tuple[list[Source], list[Skip]]:
    settings = settings_for(snap, start)
    found, skipped = [], []
    for folder in folders_down_to(snap, start, settings.markers):
        # The home file, when it is checked alone, is no project's file as well.
        if not snap.inputs.only or folder != snap.entry(home_folder(snap)).real:
            chosen, passed_over = folder_file(snap, folder, settings.fallback_names)
            found += chosen
            skipped += passed_over
    if settings.is_untrusted:
        reason, remedy = (
            "the project is marked as untrusted",
            "Change its `trust_level` in your `config.toml`",
        )
    elif not settings.max_bytes:
        reason, remedy = f"{code(MAX_BYTES)} is 0, which turns a project's files off", "Raise it"
    else:
        sent, dropped = _within_budget(found, settings.max_bytes)
        return sent, skipped + dropped
    return [], skipped + [Skip(source.path, Why.REFUSED, reason, remedy) for source in found]


@query
def folder_file(snap: Snapshot, folder: str, fallbacks: tuple[str, ...]) -> tuple[list[Source], list[Skip]]:
    """The first file among the names hides the others, even if it is empty."""
    found, skipped = files_named(snap, folder, (*FILE_NAMES, *fallbacks))
    chosen, hidden = _first(found)
    if chosen and _is_blank(chosen[0].content):
        return [], [*skipped, Skip(chosen[0].path, Why.REFUSED, "it is empty"), *hidden]
    return chosen, skipped + hidden


def text_as_sent(source: Source) -> str:
    content, cut = source.content, source.cut
    if cut is None:
        return content.verbatim
    kept = content._replace(text=content.text[: cut.offset])
    splits_character = len(_bytes_of(kept)) < content.size - cut.lost_bytes
    return kept.verbatim + "\ufffd" * splits_character


def _first(found: list[Source]) -> tuple[list[Source], list[Skip]]:
    if not found:
        return [], []
    first, name = found[0], code(os.path.basename(found[0].path))
    reason = f"{name} beside it comes first" + ", although that is empty" * _is_blank(first.content)
    remedy = f"Merge the two files, or remove {name}"
    hidden = [Skip(each.path, Why.SHADOWED, reason, remedy, first.path) for each in found[1:]]
    return [first._replace(unfollowed=_UNFOLLOWED)], hidden


def _within_budget(found: list[Source], budget: int) -> tuple[list[Source], list[Skip]]:
    reason = f"it sends at most {plural(budget, 'byte')} of the files from the project's root down"
    sent, dropped, room = [], [], budget
    for source in found:
        content = source.content
        if 0 < room < content.size:
            source = source._replace(
                cut=Cut(_offset_at(content, room), content.size - room, reason, _MAKE_ROOM)
            )
        # A file of which only blanks would fit is dropped, and leaves its room to the next.
        if room <= 0 or (source.cut and text_as_sent(source).isspace()):
            dropped.append(Skip(source.path, Why.CUT, reason, _MAKE_ROOM))
        else:
            sent.append(source)
            room -= content.size
    return sent, dropped


def _offset_at(content: Content, byte_count: int) -> int:
    whole = codecs.getincrementaldecoder("utf-8")().decode(_bytes_of(content)[:byte_count])
    return max(0, len(whole) - content.bom)


def _bytes_of(content: Content) -> bytes:
    """In a file that is not UTF-8, each U+FFFD is taken to stand for one byte."""
    text = content.verbatim.replace("\ufffd", "?") if content.fault else content.verbatim
    return text.encode(errors="replace")


def _is_blank(content: Content) -> bool:
    return content.was_read and not content.bom and (not content.text or content.text.isspace())
