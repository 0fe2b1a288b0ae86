"""What differs between two prompts."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from agents_lsp.model.prompt import Prompt
from agents_lsp.syntax.display import printable
from agents_lsp.syntax.line_diff import hunks
from agents_lsp.syntax.tokens import estimate_tokens


class Row(NamedTuple):
    """Tokens; None where a side does not have the source."""

    source: str
    before: int | None
    after: int | None

    @property
    def change(self) -> int:
        return (self.after or 0) - (self.before or 0)

    @property
    def figures(self) -> tuple[str, ...]:
        sides = ("-" if tokens is None else f"{tokens:,}" for tokens in (self.before, self.after))
        return *sides, f"{self.change:+,}" if self.change else "0"


class Changes(NamedTuple):
    host: str
    folder: str
    revision: str
    before: Prompt
    after: Prompt
    label: Callable[[str], str]
    notes: list[str]

    @property
    def differs(self) -> bool:
        return _texts(self.before) != _texts(self.after)

    @property
    def total(self) -> Row:
        before, after = (
            sum(map(estimate_tokens, _texts(each).values())) for each in (self.before, self.after)
        )
        return Row("Total", before, after)

    def rows(self) -> list[Row]:
        """The sources whose text changed, the largest change first. They add up to the total's change."""
        old, new = self._sources(self.before), self._sources(self.after)
        rows = [
            Row(name, *(estimate_tokens(side[name]) if name in side else None for side in (old, new)))
            for name in old | new
            if old.get(name) != new.get(name)
        ]
        rows.sort(key=lambda row: (-abs(row.change), row.source))
        before, after = (
            (total or 0) - sum(map(estimate_tokens, side.values()))
            for total, side in ((self.total.before, old), (self.total.after, new))
        )
        return rows if before == after else [*rows, Row("(tags and rounding)", before, after)]

    def lines(self, reword: Callable[[str], str] = str) -> Iterator[str]:
        """The unified diff, with control characters as escapes."""
        old, new = _texts(self.before), _texts(self.after)
        for name in old | new:
            if old.get(name) != new.get(name):
                yield printable(f"--- {name} at {self.revision}")
                yield printable(f"+++ {name} in the working tree")
                yield from map(printable, hunks(reword(old.get(name, "")), reword(new.get(name, ""))))

    def _sources(self, prompt: Prompt) -> dict[str, str]:
        texts = defaultdict(list)
        for part in prompt.parts:
            if part.path or part.kind:
                texts[self.label(part.path) if part.path else f"({part.kind})"].append(part.text)
        for message in prompt.messages:
            for part in message.parts:
                name = f"{self.label(part.path)} " if part.path else ""
                texts[f"{name}({message.kind})"].append(part.text)
        for tool in prompt.tools:
            texts[f"(tool {tool.name})"].append(tool.description)
        return {name: "".join(pieces) for name, pieces in texts.items()}


def _texts(prompt: Prompt) -> dict[str, str]:
    """All that the model gets, under the names that head the diff."""
    texts = {"prompt": prompt.text}
    for message in prompt.messages:
        name = f"message {message.kind}"
        texts[name] = f"{texts[name]}\n{message.text}" if name in texts else message.text
    return texts | {f"tool {tool.name}": tool.description for tool in prompt.tools}
