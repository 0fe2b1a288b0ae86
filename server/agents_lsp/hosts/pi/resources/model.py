"""A file that Pi loads, and what made it do so."""

from enum import Enum
from typing import NamedTuple

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.snapshot import Snapshot

NPM_SOURCE = regex(r"npm:\s*(@?[^@]+)")
_IN_NODE_MODULES = regex(r"(?<![^/])node_modules/((?:@[^/]+/)?[^/]+)")


class ResourceType(Enum):
    """The value is both the key in manifests and settings, and the name of the usual folder."""

    EXTENSIONS = "extensions"
    SKILLS = "skills"
    PROMPTS = "prompts"


class Presence(Enum):
    FOUND = "found"
    MISSING = "listed, but not there"
    UNSEEN = "out of the snapshot's reach, so it may or may not be there"


class Listing(NamedTuple):
    """A string in a manifest or a settings file."""

    file: str
    keys: tuple[str | int, ...]
    """The way to it from the top of the file."""
    text: str

    def span(self, snap: Snapshot) -> Span:
        from agents_lsp.syntax import jsonc

        node = jsonc.parse(snap.read(self.file).text).root
        for key in self.keys:
            if node:
                node = node.get(key) if isinstance(key, str) else next(iter(node.items[key:]), None)
        return node.span if node else Span(0, 0)


class Resource(NamedTuple):
    path: str
    """As Pi spells it: links are not followed. An extension may be a folder with an index file."""
    presence: Presence = Presence.FOUND
    listing: Listing | None = None
    """None for a file that a scan of a usual folder found."""
    enabled: bool = True
    """A disabled resource still hides later mentions of the same file."""
    package: str | None = None
    """The `npm:` or git source that it was installed from."""
    is_workspace_member: bool = False
    """Listed by way of `node_modules`, where a link leads back into the repository."""

    @property
    def package_name(self) -> str | None:
        """The third-party package that it belongs to, without a version."""
        if self.is_workspace_member:
            return None
        if self.package is not None:
            npm = NPM_SOURCE.match(self.package)
            return npm[1].strip() if npm else self.package
        installed = _IN_NODE_MODULES.findall(self.listing.text.replace("\\", "/")) if self.listing else []
        return installed[-1] if installed else None

    @property
    def is_third_party(self) -> bool:
        return self.package_name is not None
