"""Pi's own words. They change between releases and are not ours, so they come from an installed Pi."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from agents_lsp.model.prompt import Part
from agents_lsp.workspace.snapshot import Snapshot

SHELL_AND_SEARCH_TOOLS = ("bash", "powershell", "grep", "find", "ls")
"""Which of these are active decides the rules that come before the tools' guidelines."""
SKILL_READERS = ("read", "bash")
_DEFAULT_TOOLS = ("read", "bash", "edit", "write")


class ToolWording(NamedTuple):
    name: str
    description: str
    snippet: Part | None = None
    """Without one the tool can be called, but is not listed in the prompt."""
    guidelines: tuple[Part, ...] = ()


class ModelSentence(NamedTuple):
    """Templates for `str.format`, with the fields `provider`, `id` and `name`."""

    named: str
    nameless: str
    """For a model whose name is its id."""


class ListedModel(NamedTuple):
    name: str
    context_window: int | None


class Catalog(NamedTuple):
    models: Mapping[tuple[str, str], ListedModel]
    """By provider and id."""
    date: float | None = None
    """When it was made, in milliseconds since 1970."""


class Wording(NamedTuple):
    preamble: Part
    tools: Mapping[str, ToolWording]
    """All built-in tools, active or not."""
    default_tools: tuple[str, ...]
    no_tools: Part
    tools_closing: Part
    first_rules: Mapping[frozenset[str], tuple[Part, ...]]
    last_rules: tuple[Part, ...]
    docs: Part
    context_lead: Part
    skills_lead: Mapping[str, Part]
    """By the tool that reads a skill's file."""
    model: ModelSentence | None
    """None for a Pi that does not name the model."""
    catalog: Catalog
    unknown_because: str | None = None
    """Why all of the above are placeholders, worded to follow "as"."""
    release: tuple[int, ...] | None = None

    def tool(self, name: str) -> ToolWording:
        """Of a built-in tool."""
        unknown = ToolWording(
            name, placeholder(f"description of {name}").text, placeholder(f"line about {name}")
        )
        return self.tools.get(name, unknown)

    def rules_before(self, active: Collection[str]) -> tuple[Part, ...]:
        return self.first_rules.get(frozenset(SHELL_AND_SEARCH_TOOLS).intersection(active), ())


def wording_of(snap: Snapshot) -> Wording:
    answer = snap.inputs.installed
    return answer if isinstance(answer, Wording) else placeholders("no installed Pi was asked")


def placeholders(because: str) -> Wording:
    model = placeholder("line about the model {provider}/{id}").text
    return Wording(
        preamble=placeholder("preamble"),
        tools={},
        default_tools=_DEFAULT_TOOLS,
        no_tools=placeholder("word for no tools"),
        tools_closing=placeholder("closing line"),
        first_rules={},
        last_rules=(placeholder("rules"),),
        docs=placeholder("guide to its documentation"),
        context_lead=placeholder("lead line"),
        skills_lead=dict.fromkeys(SKILL_READERS, placeholder("lead lines")),
        model=ModelSentence(model, model),
        catalog=Catalog({}),
        unknown_because=because,
    )


def placeholder(what: str) -> Part:
    return Part(f"[agents-lsp: Pi's own {what}]", "placeholder", exact=False)
