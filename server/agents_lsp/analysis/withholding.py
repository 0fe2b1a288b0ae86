"""A prompt as it may be shown: without the credentials in its text and its notes."""

from agents_lsp.model.prompt import Part, Prompt
from agents_lsp.syntax.display import listed
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.secrets import shown_text
from agents_lsp.workspace.snapshot import Snapshot


def without_credentials(snap: Snapshot, prompt: Prompt) -> Prompt:
    holders: dict[str, None] = {}

    def shown(text: str, path: str | None = None) -> str:
        safe = shown_text(path or "", text)
        if safe != text:
            holders[snap.label(path) if path else "the prompt"] = None
        return safe

    def shown_parts(parts: tuple[Part, ...]) -> tuple[Part, ...]:
        return tuple(part._replace(text=shown(part.text, part.path)) for part in parts)

    prompt = prompt._replace(
        parts=shown_parts(prompt.parts),
        messages=tuple(each._replace(parts=shown_parts(each.parts)) for each in prompt.messages),
        tools=tuple(each._replace(description=shown(each.description)) for each in prompt.tools),
        listed=tuple(each._replace(text=shown(each.text, each.path)) for each in prompt.listed),
        skipped=tuple(
            each._replace(path=redact(each.path), reason=redact(each.reason)) for each in prompt.skipped
        ),
        notes=tuple(map(redact, prompt.notes)),
    )
    told = f"What may be credentials in {listed([*holders])} is shown as `***`. The model gets the real text."
    return prompt._replace(inexact_reasons=(*map(redact, prompt.inexact_reasons), *[told] * bool(holders)))
