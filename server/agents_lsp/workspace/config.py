"""`.agents-lsp.toml`: each file uses the nearest one within the repository."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from agents_lsp.syntax.globs import PatternList, expand_braces
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot
from agents_lsp.workspace.storage import Kind


class PiConfig(NamedTuple):
    refs: str | None = None
    owner: str | None = None
    forbid: tuple[str, ...] = ()
    subagent_exclude_tools: tuple[str, ...] = ()


class BudgetConfig(NamedTuple):
    context_window: int | None = None
    reserve: int | None = None
    max_tokens: int | None = None


class MapConfig(NamedTuple):
    mode: str | None = None
    percent: float = 15
    max_tokens: int = 100_000
    preload: bool = False


class ConfigProblem(NamedTuple):
    path: str
    span: Span
    message: str


class Config(NamedTuple):
    """The settings of one config file. If it has `problems`, every setting is at its default."""

    folder: str
    """The file's folder, to which its globs and paths are relative."""
    problems: tuple[ConfigProblem, ...] = ()
    hosts: tuple[str, ...] | None = None
    include: PatternList | None = None
    exclude: PatternList | None = None
    rules: Mapping[str, str] = {}
    ignore: tuple[tuple[PatternList, list[str]], ...] = ()
    baseline: str | None = None
    pi: PiConfig = PiConfig()
    budget: BudgetConfig = BudgetConfig()
    map: MapConfig = MapConfig()

    def includes(self, path: str) -> bool:
        return self._matches(self.include, path)

    def excludes(self, path: str, *, is_folder: bool = False) -> bool:
        return self._matches(self.exclude, path, is_folder)

    def turns_off(self, rule: str, path: str) -> bool:
        return self.rules.get(rule) == "off" or any(
            rule in rules and self._matches(patterns, path) for patterns, rules in self.ignore
        )

    def _matches(self, patterns: PatternList | None, path: str, is_folder: bool = False) -> bool:
        if patterns is None or not paths.is_within(path, self.folder):
            return False
        return patterns.covers(paths.segments(path, self.folder), is_folder=is_folder)


def config_for(snap: Snapshot, folder: str) -> Config:
    return _nearest(snap.shared, folder if paths.is_within(folder, snap.root) else snap.root)


@query
def _nearest(snap: Snapshot, folder: str) -> Config:
    path = paths.child(folder, CONFIG_NAME)
    if snap.entry(path).kind not in (Kind.MISSING, Kind.IGNORED, Kind.NOT_CHECKED_OUT):
        return _read(snap, path)
    return Config(folder) if folder == snap.root else _nearest(snap, paths.parent(folder))


def _read(snap: Snapshot, path: str) -> Config:
    import tomllib

    from agents_lsp.workspace.config_schema import locate, locate_error, violations

    folder, content = os.path.dirname(path), snap.read(path)
    if content.fault:
        problems = [(Span(0, 0), f"The file is {content.fault.cause}. {content.fault.remedy}.")]
    else:
        try:
            data = tomllib.loads(content.text.replace("\r\n", "\n").replace("\r", "\n"))
        except (ValueError, RecursionError) as error:
            span, cause = locate_error(content.text, str(error))
            problems = [(span, f"This is not valid TOML: {cause}.")]
        else:
            problems = [(locate(content.text, words), message) for words, message in violations(data)]
            if not problems:
                return _build(folder, data)
    return Config(folder, tuple(ConfigProblem(path, span, message) for span, message in problems))


def _build(folder: str, data: dict[str, Any]) -> Config:
    pi = {
        key: tuple(value) if isinstance(value, list) else value for key, value in data.get("pi", {}).items()
    }
    return Config(
        folder,
        hosts=tuple(data["hosts"]) if "hosts" in data else None,
        include=_globs(data["include"]) if data.get("include") else None,
        exclude=_globs(data["exclude"]) if data.get("exclude") else None,
        rules=data.get("rules", {}),
        ignore=tuple((_globs([glob]), rules) for glob, rules in data.get("ignore", {}).items()),
        baseline=paths.resolve(folder, data["baseline"].replace("\\", "/")) if "baseline" in data else None,
        pi=PiConfig(**pi),  # type: ignore[arg-type]
        budget=BudgetConfig(**data.get("budget", {})),
        map=MapConfig(**data.get("map", {})),
    )


def _globs(globs: Iterable[str]) -> PatternList:
    """Compile `.gitignore` patterns, also accepting braces, `./docs` and Windows's `docs\\notes`."""
    expanded = (each.replace("\\", "/") for glob in globs for each in expand_braces(glob))
    return PatternList(glob[1:] if glob.startswith("./") else glob for glob in expanded)
