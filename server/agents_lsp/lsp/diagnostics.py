"""Findings as diagnostics, sent under each name by which the client knows the file."""

from copy import copy

from lsprotocol import types

from agents_lsp.lsp.positions import uri_of
from agents_lsp.lsp.server import NAME, Server, capability
from agents_lsp.lsp.session import Document
from agents_lsp.rules.index import documented_rule
from agents_lsp.rules.model import Finding, Severity
from agents_lsp.syntax.display import printable
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.paths import is_within, relative
from agents_lsp.workspace.snapshot import Snapshot

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


def to_diagnostics(server: Server, snap: Snapshot, findings: list[Finding]) -> list[types.Diagnostic]:
    session = server.session
    shows_related = capability(server, "text_document.publish_diagnostics.related_information")
    shows_links = capability(server, "text_document.publish_diagnostics.code_description_support")
    return [
        types.Diagnostic(
            range=session.positions(snap, finding.path).range(finding.span),
            message=finding.message,
            severity=_SEVERITIES[finding.severity or Severity.ERROR],
            code=finding.rule,
            code_description=_rule_page(server, finding.rule) if shows_links else None,
            source=NAME,
            related_information=[
                types.DiagnosticRelatedInformation(
                    types.Location(session.uri_for(path), session.positions(snap, path).range(span)), message
                )
                for path, span, message in finding.related
                if shows_related
            ]
            or None,
        )
        for finding in findings
    ]


def _rule_page(server: Server, rule_id: str) -> types.CodeDescription | None:
    """A file, written once, so that the link works offline and tells of the version that is running."""
    if rule_id not in server.rule_pages:
        try:
            path = server.scratch.write(f"{rule_id}.md", documented_rule(rule_id).page() + "\n")
            server.rule_pages[rule_id] = types.CodeDescription(uri_of(path))
        except OSError as error:
            server.rule_pages[rule_id] = None
            server.log(f"The page for {rule_id} could not be written, so its code has no link: {error}")
    return server.rule_pages[rule_id]


class Publisher:
    def __init__(self, server: Server) -> None:
        self._server, self._session = server, server.session
        self._sent: dict[str, list[types.Diagnostic]] = {}
        """By the client's spelling. A file that is clean and not open has no entry."""
        self._unanswered: set[str] = set()
        """Documents whose last edit an agent is waiting on, even if there is nothing new to say."""

    def publish(self, path: str) -> None:
        """Send a file's diagnostics, unless the client has just these."""
        for document in self._session.documents_of(path):
            self.publish_open(document)
        spelled = self._session.spelling_of(path)
        if spelled and spelled not in self._session.documents:
            diagnostics = self._current(path)
            if diagnostics != self._sent.pop(spelled, []):
                self._send(uri_of(spelled), self._adapted(spelled, diagnostics))
            if diagnostics:
                self._sent[spelled] = diagnostics

    def publish_open(self, document: Document) -> None:
        diagnostics = self._current(document.real) or self._current(document.named)
        if diagnostics != self._sent.get(document.spelled) or document.spelled in self._unanswered:
            self._send_open(document, diagnostics)

    def publish_at_once(self, document: Document) -> None:
        """Answer an edit with what the file's own starts have to say."""
        repository = self._session.repository_of(document.spelled)
        for path in dict.fromkeys([document.real, document.named]):
            findings = repository.first_findings(path, document.named)
            # An agent would take an empty answer for a pass, although more may be held back.
            if findings or (findings is not None and (repository.is_searched or not self._session.is_agent)):
                self._send_open(document, to_diagnostics(self._server, repository.snap, findings))
                return
        if self._session.is_agent:
            self._unanswered.add(document.spelled)

    def withdraw(self, spelled: str, uri: str) -> None:
        if self._sent.pop(spelled, None):
            self._send(uri, [])

    def withdraw_out_of_view(self) -> None:
        session = self._session
        for spelled in self._sent.keys() - session.documents.keys():
            if not any(is_within(spelled, folder) for folder in session.folders):
                self.withdraw(spelled, uri_of(spelled))

    def _current(self, path: str) -> list[types.Diagnostic]:
        for repository in self._session.repositories:
            if (findings := repository.findings(path)) is not None:
                return to_diagnostics(self._server, repository.snap, findings)
        return []

    def _send_open(self, document: Document, diagnostics: list[types.Diagnostic]) -> None:
        self._sent[document.spelled] = diagnostics
        self._unanswered.discard(document.spelled)
        self._send(document.uri, self._adapted(document.spelled, diagnostics), document.version)

    def _adapted(self, spelled: str, diagnostics: list[types.Diagnostic]) -> list[types.Diagnostic]:
        """Make up for what an agent leaves out when it passes diagnostics on to its model."""
        session = self._session
        if not (session.is_agent or self._server.shows_only_errors):
            return diagnostics
        folder = next((each for each in session.folders if is_within(spelled, each)), None)
        adapted = [copy(each) for each in diagnostics]
        for each in adapted:
            # Claude Code gives only the file's name, which many a SKILL.md or AGENTS.md shares.
            if session.is_agent and folder and "/" in (name := relative(spelled, folder)):
                each.message = f"{printable(redact(name))}: {each.message}"
            # Only in open files: OpenCode repeats the errors of all others after every write.
            is_hidden = self._server.shows_only_errors and each.severity == types.DiagnosticSeverity.Warning
            if is_hidden and spelled in session.documents:
                each.severity = types.DiagnosticSeverity.Error
        return adapted

    def _send(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None = None) -> None:
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, version)
        )
