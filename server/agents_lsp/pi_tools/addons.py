"""The extensions and the bundle of a start, as Pi's host takes them into its prompt."""

from collections.abc import Iterator
from functools import cached_property

from agents_lsp.hosts.pi import package, sections
from agents_lsp.hosts.pi.models import Model
from agents_lsp.hosts.pi.notes import SEE_LIVE
from agents_lsp.hosts.pi.render import Addons, Applied
from agents_lsp.hosts.pi.sections import Section
from agents_lsp.hosts.pi.wording import ToolWording
from agents_lsp.model.prompt import Part
from agents_lsp.pi_tools.bundle.apply import apply_bundle, subagent_names, subagent_prompt, why_not_applied
from agents_lsp.pi_tools.bundle.model import Bundle, bundle_for, owner_of
from agents_lsp.pi_tools.extensions import duplicate_tool_caveats, extension_caveats, summarize_extensions
from agents_lsp.pi_tools.tools import PiTool, entries_for, tools_of
from agents_lsp.workspace.snapshot import Snapshot


class InstalledAddons(Addons):
    def __init__(self, snap: Snapshot, start: str) -> None:
        super().__init__(snap, start)
        self._bundle = bundle_for(snap, start)

    def subagents(self) -> list[str]:
        return subagent_names(self.snap, self._bundle) if self._bundle else []

    def subagent_prompt(self, name: str) -> list[Part]:
        return (
            subagent_prompt(self.snap, self._bundle, name) if self._bundle else super().subagent_prompt(name)
        )

    def active_tools(self) -> list[ToolWording]:
        return [tool.effective for tool in self._tools if tool.is_active]

    def is_builtin(self, name: str) -> bool:
        return any(tool.name == name and tool.registration is None for tool in self._tools)

    def apply(
        self, built: list[Section], active: list[str], custom_prompt: str, model: Model | None
    ) -> Applied:
        snap, bundle = self.snap, self._bundle
        extensions = summarize_extensions(snap, self.start, bundle, active)
        built = sections.with_written(built, (section for each in extensions for section in each.sections))
        caveats = [*extension_caveats(extensions, model), *duplicate_tool_caveats(extensions)]
        if bundle is None:
            return Applied(built, caveats)
        applied = apply_bundle(snap, bundle, built, active, custom_prompt)
        is_reworded = any(tool.own != tool.effective for tool in self._tools if tool.name in active)
        caveats += _bundle_caveats(snap, self.start, bundle, changes_prompt=applied != built or is_reworded)
        return Applied(applied, caveats, [*filter(None, [why_not_applied(snap, bundle)])])

    @cached_property
    def _tools(self) -> list[PiTool]:
        return tools_of(self.snap, self.start, self._bundle)


def _bundle_caveats(snap: Snapshot, start: str, bundle: Bundle, *, changes_prompt: bool) -> Iterator[str]:
    """A bundle is shown as its author means it, which Pi may not follow."""
    installed = {snap.entry(entry.path).real for entry in entries_for(snap, start, None)}
    if any(snap.entry(entry.path).real not in installed for entry in bundle.entries if entry.enabled):
        yield f"The bundle of {snap.label(bundle.folder)} is shown as if it were installed in Pi."
    if changes_prompt and ((owner := owner_of(snap, bundle)) or not package.is_installed(snap, start)):
        who = snap.label(owner.path) if owner else "an extension"
        yield f"Pi does not read {snap.label(bundle.folder)}; {who} is assumed to apply it. {SEE_LIVE}"
