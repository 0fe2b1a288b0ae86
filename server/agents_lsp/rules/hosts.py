"""How a finding names the hosts that it concerns."""

from collections.abc import Iterable, Sequence

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.rules.model import Finding, Severity
from agents_lsp.syntax.display import listed


def ids(loads: Iterable[Load]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(load.host.id for load in loads))


def subject(loads: Iterable[Load], verb: str) -> str:
    """The hosts and a regular verb that agrees with them: "Pi loads", "Pi and Codex load"."""
    titles = list(dict.fromkeys(load.host.title for load in loads))
    ending = "" if len(titles) > 1 else "es" if verb == "do" else "s"
    return f"{listed(titles)} {verb}{ending}"


def reasons(causes: Sequence[tuple[Load, str]]) -> str:
    """Each host's reason, named by host only where they differ."""
    by_reason: dict[str, list[str]] = {}
    for load, reason in causes:
        by_reason.setdefault(reason, []).append(load.host.title)
    if len(by_reason) == 1:
        return causes[0][1]
    return "; ".join(f"{reason} ({', '.join(titles)})" for reason, titles in by_reason.items())


def info_if_assumed(loads: Iterable[Load]) -> Severity | None:
    """What holds only if an assumed extension is installed is no reason to warn."""
    return Severity.INFO if all(load.assumption for load in loads) else None


def info_if_sibling_differs(finding: Finding) -> Finding:
    """Nor is what holds for one host alone, if the repository may be meant for its sibling."""
    host = HOSTS[finding.hosts[0]] if len(finding.hosts) == 1 else None
    if not (host and host.sibling and (difference := host.sibling.differences.get(finding.rule))):
        return finding
    problem = f"{finding.problem} This is about {host.title}; {host.sibling.title} {difference}."
    return finding._replace(problem=problem, severity=Severity.INFO)
