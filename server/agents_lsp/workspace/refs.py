"""What the author of a Markdown file meant: which `@` tokens are refs, and what each names."""

import os
from typing import NamedTuple

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Markdown, parse_markdown
from agents_lsp.syntax.refs import Name, Token, extension_of, find_tokens, is_placeholder, names_with_spaces
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT, UNSEEN, Entry, Kind
from agents_lsp.workspace.tree import folders_holding, json_object

# A text with none of these has no ref, link, fence or suppression, and need not be parsed.
_MARKUP = ("@", "](", "]:", "```", "~~~", "<!--")
_PLAIN = Markdown()
TEXT_EXTENSIONS = ("md", "mdx", "mdc", "txt")
_SETTINGS_EXTENSIONS = ("json", "jsonc", "yaml", "yml", "toml")
_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


@query
def markdown_of(snap: Snapshot, path: str) -> Markdown:
    content = snap.read(path)
    if content.is_legible:
        for sign in _MARKUP:
            if sign in content.text:
                return parse_markdown(content.text)
    return _PLAIN


def _tokens_of(snap: Snapshot, path: str) -> list[Token]:
    content = snap.read(path)
    if "@" not in content.text or not content.is_legible:
        return []
    return list(find_tokens(content.text, markdown_of(snap, path)))


class Ref(NamedTuple):
    span: Span
    """From the `@` to the end of the name, without trailing punctuation or a fragment."""
    name: str
    target: str
    entry: Entry
    unquoted_space: bool = False
    """The name runs over a space, where every host ends it."""
    is_portable: bool = True
    """False if it depends on the machine whether the name leads anywhere."""

    @property
    def is_broken(self) -> bool:
        return self.is_portable and (self.entry.kind is Kind.MISSING or self.unquoted_space)


@query
def refs_of(snap: Snapshot, path: str, bases: tuple[str, ...]) -> tuple[Ref, ...]:
    """The refs of a file whose names start at one of `bases`: its own folder, or that of a link to it."""
    text = snap.read(path).text
    return tuple([ref for token in _tokens_of(snap, path) if (ref := _ref(snap, text, token, bases))])


def target_of(snap: Snapshot, base: str, name: str) -> str:
    if name.startswith("~/"):
        return paths.resolve(snap.inputs.home, name[2:].lstrip("/"))
    return paths.resolve(base, name)


def _ref(snap: Snapshot, text: str, token: Token, bases: tuple[str, ...]) -> Ref | None:
    for name in token.names:
        if ref := _existing(snap, token, name, bases):
            is_bare_folder = ref.entry.kind is Kind.FOLDER and "/" not in name.text and not token.quoted
            # A colon makes the word a heading for the folder, which a handle or a tag is not.
            if not is_bare_folder or (text.startswith(":", name.end) and name.text.strip(".")):
                return ref
            break
    for name in names_with_spaces(text, token):
        if " " in name.text and (ref := _existing(snap, token, name, bases)):
            return ref._replace(unquoted_space=True)
    ref = _read_as(snap, token, token.names[-1], bases[0])
    return ref if ref.entry.kind in ABSENT and _looks_like_ref(snap, token, ref, bases[0]) else None


def _read_as(snap: Snapshot, token: Token, name: Name, base: str) -> Ref:
    target = target_of(snap, base, name.text)
    # A backslash would name a file on Windows alone.
    entry = Entry(Kind.MISSING, target) if "\\" in name.text else snap.entry(target)
    is_anchored = name.text.startswith(("/", "~/")) or name.text[1:3] in (":/", ":\\")
    is_portable = (
        not (is_anchored or entry.kind in (Kind.IGNORED, Kind.OUTSIDE)) or snap.reach is Reach.MACHINE
    )
    return Ref(Span(token.start, name.end), name.text, target, entry, False, is_portable)


def _existing(snap: Snapshot, token: Token, name: Name, bases: tuple[str, ...]) -> Ref | None:
    # `@/lib` is an import alias, whatever lies at the root of this disk.
    if name.text[0] == "/" and not (token.quoted or extension_of(name.text)):
        return None
    # A sentence's full stop would otherwise pass as the segment `.`.
    if name.text.endswith("/.") and name != token.names[-1]:
        return None
    for base in bases:
        ref = _read_as(snap, token, name, base)
        if ref.entry.kind is Kind.NOT_CHECKED_OUT:
            return ref
        # A committed link exists, although what it leads to is out of reach.
        if ref.entry.kind not in ABSENT or (ref.entry.kind in UNSEEN and is_link(snap, ref.target)):
            return ref
    return None


def is_link(snap: Snapshot, path: str) -> bool:
    folder, name = os.path.split(path)
    return snap.entry(path).real != path and snap.names(folder).get(name) is Kind.LINK


def _looks_like_ref(snap: Snapshot, token: Token, ref: Ref, base: str) -> bool:
    name, extension = ref.name, extension_of(ref.name)
    if is_placeholder(name):
        return False
    if token.quoted or name.startswith(("./", "../", "~/")) or extension in TEXT_EXTENSIONS:
        return True
    if ref.entry.kind is not Kind.MISSING and snap.is_secret(ref.target):
        return True
    first, slash, _ = name.partition("/")
    if ref.entry.kind is Kind.IGNORED:
        # Only the name can tell whether it is a file on some machine.
        is_path = bool(slash and extension) or extension in _SETTINGS_EXTENSIONS
    else:
        in_folder = (snap.is_folder(paths.resolve(folder, first)) for folder in (base, snap.root))
        is_path = bool(first and slash and extension) and any(in_folder)
    # A first impression has not seen every manifest.
    return (
        is_path
        and not snap.inputs.near
        and "@" + "/".join(name.split("/")[:2]) not in _declared_packages(snap.shared)
    )


@compared_query
def _declared_packages(snap: Snapshot) -> frozenset[str]:
    packages = set()
    for folder in folders_holding(snap, frozenset(["package.json"])):
        manifest = json_object(snap, paths.child(folder, "package.json"))
        packages.add(str(manifest.get("name")))
        packages.update(*(manifest[key] for key in _DEPENDENCY_KEYS if isinstance(manifest.get(key), dict)))
    return frozenset(packages)
