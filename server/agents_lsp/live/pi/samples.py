"""Made-up inputs for Pi's prompt builder, and Pi's wording as read off the prompts that they give."""

import re
from itertools import combinations
from typing import Any

from agents_lsp.hosts.pi.wording import (
    SHELL_AND_SEARCH_TOOLS,
    SKILL_READERS,
    Catalog,
    ListedModel,
    ModelSentence,
    ToolWording,
    Wording,
    placeholders,
)
from agents_lsp.model.prompt import Part
from agents_lsp.syntax.patterns import regex

_MARK = "AGENTS_LSP_SAMPLE"
_MODEL = {field: f"{_MARK}_{field}" for field in ("provider", "id", "name")}
_TOOL_MIXES = [
    mix
    for size in range(len(SHELL_AND_SEARCH_TOOLS) + 1)
    for mix in combinations(SHELL_AND_SEARCH_TOOLS, size)
]
_SECTION = regex(r"\n\n<([a-z][a-z0-9_-]*)>\n(.*?)\n</\1>(?=\n\n<|\Z)", re.S)
_LAYOUT = ("preamble", "tools", "rules", "docs", "addendum", "project_context", "skills", "model", "cwd")


def samples() -> dict[str, dict[str, Any]]:
    """Options for the builder, by a name for each. A mark stands wherever text is not Pi's own."""
    plain = {
        "selectedTools": [_MARK],
        "toolSnippets": {_MARK: _MARK},
        "toolGuidelines": {_MARK: [_MARK]},
        "appendSystemPrompt": _MARK,
        "contextFiles": [{"path": _MARK, "content": _MARK}],
        "skills": [{"name": _MARK, "description": _MARK, "filePath": _MARK}],
        "model": _MODEL,
        "cwd": _MARK,
    }
    mixes = [*_TOOL_MIXES, *((reader,) for reader in SKILL_READERS)]
    return {
        "bare": {**plain, "selectedTools": [], "model": {**_MODEL, "name": _MODEL["id"]}},
        **{_name_of(mix): {**plain, "selectedTools": [*mix, _MARK]} for mix in mixes},
    }


def read_wording(answer: Any) -> Wording:
    """`answer` is what probe.js wrote. A prompt that is not built as we build ours gives placeholders."""
    try:
        if answer["prompts"] is None:
            return placeholders("the installed Pi is older than 0.86, whose layout is shown here")
        return _read(answer)
    except (AttributeError, LookupError, TypeError, ValueError):
        return placeholders("the installed Pi lays out its prompt in a way that agents-lsp does not know")


def _read(answer: dict[str, Any]) -> Wording:
    prompts = {name: _sections(text) for name, text in answer["prompts"].items()}
    plain, bare = prompts[_name_of(())], prompts["bare"]
    if plain["addendum"] != _MARK or plain["cwd"] != _MARK:
        raise ValueError("a section has wording that it used not to have")
    closing = _after(plain["tools"], f"- {_MARK}: {_MARK}\n\n")
    context = f'\n\n<project_instructions path="{_MARK}">\n{_MARK}\n</project_instructions>'
    tools = {tool["name"]: _tool(tool) for tool in answer["tools"]}
    return Wording(
        preamble=_own(plain["preamble"]),
        tools=tools,
        default_tools=tuple(tools[name].name for name in answer["active"]),
        no_tools=_own(_before(bare["tools"], f"\n\n{closing}")),
        tools_closing=_own(closing),
        first_rules={frozenset(mix): _rules(prompts[_name_of(mix)])[0] for mix in _TOOL_MIXES},
        last_rules=_rules(plain)[1],
        docs=_own(plain["docs"]),
        context_lead=_own(_before(plain["project_context"], context)),
        skills_lead={
            reader: _own(prompts[_name_of((reader,))]["skills"].partition("\n\n<available_skills>")[0])
            for reader in SKILL_READERS
        },
        model=ModelSentence(_template(plain["model"]), _template(bare["model"]))
        if "model" in plain
        else None,
        catalog=Catalog(
            {(provider, id_): ListedModel(name, window) for provider, id_, name, window in answer["models"]},
            answer.get("catalogDate"),
        ),
        release=tuple(map(int, re.findall(r"[0-9]+", answer.get("release", ""))[:3])) or None,
    )


def _name_of(mix: tuple[str, ...]) -> str:
    return " ".join(("with", *mix))


def _sections(prompt: str) -> dict[str, str]:
    pieces = _SECTION.split(prompt)
    sections = {"preamble": pieces[0], **dict(zip(pieces[1::3], pieces[2::3], strict=True))}
    if any(pieces[3::3]) or list(sections) != [name for name in _LAYOUT if name in sections]:
        raise ValueError("the sections are not the known ones in the known order")
    return sections


def _tool(tool: dict[str, Any]) -> ToolWording:
    snippet = _own(tool["snippet"]) if tool["snippet"] else None
    return ToolWording(tool["name"], tool["description"], snippet, tuple(map(_own, tool["guidelines"])))


def _rules(sections: dict[str, str]) -> tuple[tuple[Part, ...], tuple[Part, ...]]:
    """Those before the tools' guidelines, and those after them."""
    rules = _after(sections["rules"], "- ").split("\n- ")
    mark = rules.index(_MARK)
    return tuple(map(_own, rules[:mark])), tuple(map(_own, rules[mark + 1 :]))


def _template(sentence: str) -> str:
    template = sentence.replace("{", "{{").replace("}", "}}")
    for field, mark in _MODEL.items():
        template = template.replace(mark, f"{{{field}}}")
    return _own(template).text


def _own(text: str) -> Part:
    if _MARK in text:
        raise ValueError("an input shows where only Pi's own words are expected")
    return Part(text, "wording")


def _after(text: str, start: str) -> str:
    if not text.startswith(start):
        raise ValueError(f"{start!r} is missing")
    return text.removeprefix(start)


def _before(text: str, end: str) -> str:
    if not text.endswith(end):
        raise ValueError(f"{end!r} is missing")
    return text.removesuffix(end)
