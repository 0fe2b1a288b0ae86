from collections.abc import Iterator

from agents_lsp.hosts.pi.bundles import prompt_folders
from agents_lsp.pi_tools.bundle.model import Bundle, bundle_at, owner_of
from agents_lsp.pi_tools.source.effects import Kind
from agents_lsp.rules.bundles.helpers import name_of, own_effects
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import closest, code, listed
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.config_schema import locate
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot


@rule("prompt-owner", Severity.ERROR, Scope.BUNDLE)
def prompt_owner(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """An extension other than the bundle's owner replaces the whole prompt.

    ## Why it matters
    Once a `before_agent_start` handler returns `systemPrompt` or sets `forceSystemPrompt`, Pi sends
    that text and drops all later changes to the sections. So only one extension may do it: the owner,
    which is the one named `system-prompt.*`, or the one that `pi.owner` names. A bundle without an owner
    is not checked, nor is a package behind a wrapper. A `pi.owner` that names no extension is reported too.

    ## Example
    ```ts
    pi.on("before_agent_start", (event) => ({ systemPrompt: event.systemPrompt + POLICY }));
    ```

    ## How to mend it
    Write a section, as in `event.systemPromptOptions.sections.policy = POLICY`, and list it in
    `sections.jsonc`. Or move the change into the owner.
    """
    owner = owner_of(snap, bundle)
    if owner is None:
        yield from _misnamed(snap, bundle)
        return
    for entry, effect in own_effects(snap, bundle, Kind.RETURNS_PROMPT, Kind.FORCES_PROMPT):
        if entry != owner:
            yield Finding(
                *effect.place,
                f"{name_of(bundle, entry)} {effect.kind.value}, which replaces the whole prompt, "
                f"but the prompt's owner is {name_of(bundle, owner)}.",
                "Write a section with `event.systemPromptOptions.sections.NAME = text`, "
                "or move the change into the owner.",
                hosts=("pi",),
            )


def _misnamed(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    config = config_for(snap, bundle.root)
    if config.pi.owner is None:
        return
    # One config may serve several bundles, and name the owner of any.
    found = (bundle_at(snap, folder) for folder in prompt_folders(snap))
    served = [each for each in found if each and config_for(snap, each.root).folder == config.folder]
    if any(owner_of(snap, each) for each in served):
        return
    own = [entry for each in served for entry in each.entries if not entry.is_third_party]
    names = list(dict.fromkeys(paths.relative(entry.path, config.folder) for entry in own))
    if meant := closest(config.pi.owner, names):
        remedy = f"Change it to {code(meant)}."
    elif names:
        remedy = f"Name {listed([*map(code, names)], 'or')}, or add the file to the bundle's extensions."
    else:
        remedy = "Add the file to the bundle's extensions, or remove the setting."
    path = paths.child(config.folder, CONFIG_NAME)
    yield Finding(
        path,
        locate(snap.read(path).text, ("pi", "owner")),
        f"`pi.owner` is {code(config.pi.owner)}, which is none of the extensions that the bundle loads "
        "from its own source, so the ownership of the prompt is not checked.",
        remedy,
        hosts=("pi",),
    )
