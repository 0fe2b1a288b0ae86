"""Overrides as edits to the text, for a prompt that Pi does not build from its options."""

from collections.abc import Sequence

from agents_lsp.hosts.pi.runtime.built import Built
from agents_lsp.hosts.pi.tools import PiTool
from agents_lsp.hosts.pi.wording import ToolWording


def with_spliced_overrides(built: Built, tools: Sequence[PiTool], guidelines: Sequence[str]) -> Built:
    """`guidelines` are those that Pi lists without saying whose they are."""
    own, wanted = [tool.own for tool in tools], [tool.effective for tool in tools]
    built = _with_lines(built, _snippets(own), _snippets(wanted))
    own_rules = _rules(own)
    others = [line for each in guidelines if (line := f"- {each.strip()}") not in own_rules]
    return _with_lines(built, own_rules + others, _rules(wanted) + others)


def _snippets(tools: Sequence[ToolWording]) -> list[str]:
    return [f"- {tool.name}: {tool.snippet.text}" for tool in tools if tool.snippet]


def _rules(tools: Sequence[ToolWording]) -> list[str]:
    return [f"- {text}" for tool in tools for each in tool.guidelines if (text := each.text.strip())]


def _with_lines(built: Built, old: list[str], new: list[str]) -> Built:
    """The new lines stand where the first of the old ones stood. Text with none of them is left alone."""
    if old == new:
        return built
    masked, text = built.masked() + "\n", built.text
    # Pi may have put some of the new ones in already.
    found = ((masked.find(f"\n{line}\n"), len(line) + 1) for line in {*old, *new})
    spans = sorted((span for span in found if span[0] >= 0), reverse=True)
    for start, length in spans:
        lines = dict.fromkeys(new) if start == spans[-1][0] else ()
        text = text[:start] + "".join(f"\n{line}" for line in lines) + text[start + length :]
    return built._replace(text=text)
