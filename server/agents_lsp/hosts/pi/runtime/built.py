"""A prompt that a running Pi has built, taken apart again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agents_lsp.hosts.pi.expansion import CONTEXT_END
from agents_lsp.hosts.pi.sections import LOOSE, PREAMBLE, Section
from agents_lsp.hosts.prompt import Part

_SECTION = re.compile(r"^<([a-z][a-z0-9_-]*)>\n(.*?)\n</\1>$", re.M | re.S)


class Built(NamedTuple):
    text: str
    custom: str
    addendum: str
    context_files: Sequence[tuple[str, str]]
    """Each with its path and its text."""
    written: Mapping[str, str]
    """The sections that extensions wrote."""

    def masked(self) -> str:
        """The text at the same length, with users' words blanked: a tag among them is no boundary."""
        text = self.text
        if text.startswith(self.custom):
            text = "." * len(self.custom) + text[len(self.custom) :]
        quoted = [(f'{path}">\n', content, "\n</") for path, content in self.context_files]
        for name, content in (("addendum", self.addendum), *self.written.items()):
            quoted.append((f"<{name}>\n", content, f"\n</{name}>"))
        # Long ones first, as one may quote another.
        for before, content, after in sorted(quoted, key=lambda each: -len(each[1])):
            text = text.replace(before + content + after, before + "." * len(content) + after)
        return text

    def parts(self) -> list[Part]:
        """The text as it is, cut where refs belong."""
        end = self.masked().rfind(CONTEXT_END)
        if end < 0:
            return [Part(self.text)]
        return [Part(self.text[:end]), Part(CONTEXT_END), Part(self.text[end + len(CONTEXT_END) :])]

    def sections(self) -> list[Section]:
        """Text outside all tags, which an old Pi or a forced prompt has, keeps its place."""
        found = list(_SECTION.finditer(self.masked()))
        position = len(self.text[: found[0].start()].removesuffix("\n\n")) if found else self._first_break()
        sections = {PREAMBLE: self.text[:position]}
        for match in found:
            if match[1] not in sections:
                sections |= self._loose(position, match.start())
                sections[match[1]], position = self.text[slice(*match.span(2))], match.end()
        sections |= self._loose(position, len(self.text))
        return [Section(name, [Part(text)]) for name, text in sections.items()]

    def _first_break(self) -> int:
        return len(self.masked().partition("\n\n")[0])

    def _loose(self, start: int, end: int) -> Iterator[tuple[str, str]]:
        if text := self.text[start:end].strip("\n"):
            yield f"{LOOSE}{start}", text
