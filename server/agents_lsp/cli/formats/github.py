"""Findings as workflow commands, which GitHub Actions shows as annotations."""

import os
from typing import TextIO

from agents_lsp.cli.formats.text import summary
from agents_lsp.cli.results import Results
from agents_lsp.cli.terminal import note
from agents_lsp.rules.model import Severity
from agents_lsp.syntax.display import printable
from agents_lsp.workspace import paths

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def write(results: Results, stream: TextIO) -> None:
    workspace = os.environ.get("GITHUB_WORKSPACE")
    workspace = workspace and os.path.realpath(workspace)

    def located(path: str) -> str:
        return paths.relative(
            path, workspace if workspace and paths.is_within(path, workspace) else results.root
        )

    for result in results.found:
        _, finding, place = result
        path = located(finding.path)
        properties = {"file": path, "line": place.line, "endLine": place.end_line}
        # GitHub accepts columns only for a range within one line.
        if place.line == place.end_line:
            properties |= {"col": place.column, "endColumn": place.end_column}
        properties["title"] = f"agents-lsp ({finding.rule})"
        # The log shows the message without the properties.
        message = f"{path}:{place.line}:{place.column}: {finding.rule}: {finding.message}"
        stream.write(_command(_COMMANDS[result.severity], properties, message))
    for failure in results.failures:
        stream.write(
            _command("error", {"title": "agents-lsp"}, f"{located(failure.path)}: {failure.message}")
        )
    note(summary(results, lambda _style, text: text))


def _command(name: str, properties: dict[str, object], message: str) -> str:
    pairs = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{name} {pairs}::{printable(message).translate(_DATA_ESCAPES)}\n"


def _property(value: str) -> str:
    # Line ends have an escape that GitHub undoes, so they come first: the path must stay the file's.
    return printable(value.translate(_PROPERTY_ESCAPES))
