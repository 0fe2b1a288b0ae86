"""The models that Pi knows: its own, those it has fetched since, and the user's."""

from collections.abc import Iterator
from typing import Any

from agents_lsp.hosts.pi.settings import agent_folder
from agents_lsp.hosts.pi.wording import Catalog, ListedModel
from agents_lsp.syntax import jsonc
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

DEFAULT_WINDOW = 128_000

Models = dict[tuple[str, str], ListedModel]


def known_models(snap: Snapshot, shipped: Catalog) -> Models:
    """By provider and id. Only names and windows leave this module, as `models.json` may hold keys."""
    models = {**shipped.models, **dict(_fetched(snap, shipped))}
    for provider, config in _configured(snap).items():
        for model in _definitions(_object(config).get("models")):
            models[provider, model["id"]] = _changed(ListedModel(model["id"], DEFAULT_WINDOW), model)
        for model_id, override in _object(_object(config).get("modelOverrides")).items():
            if listed := models.get((provider, model_id)):
                models[provider, model_id] = _changed(listed, _object(override))
    return models


def _fetched(snap: Snapshot, shipped: Catalog) -> Iterator[tuple[tuple[str, str], ListedModel]]:
    """Pi passes over what it fetched before its own catalog was made."""
    providers = {provider for provider, _ in shipped.models}
    for provider, entry in json_object(snap, paths.child(agent_folder(snap), "models-store.json")).items():
        date = _object(entry).get("lastModified")
        is_newer = shipped.date is None or (isinstance(date, int | float) and date > shipped.date)
        if is_newer or provider not in providers:
            for model in _definitions(_object(entry).get("models")):
                yield (provider, model["id"]), _changed(ListedModel(model["id"], None), model)


def _configured(snap: Snapshot) -> dict[str, Any]:
    document = jsonc.parse(snap.read(paths.child(agent_folder(snap), "models.json")).text)
    providers = document.root.get("providers") if document.root and not document.error else None
    return _object(_plain(providers)) if providers else {}


def _plain(node: jsonc.Node) -> object:
    if node.kind == "object":
        return {member.key: _plain(member.value) for member in node.members}
    return [*map(_plain, node.items)] if node.kind == "list" else node.value


def _definitions(value: object) -> Iterator[dict[str, Any]]:
    for model in map(_object, value if isinstance(value, list) else ()):
        if isinstance(model.get("id"), str) and model.get("type", "chat") == "chat":
            yield model


def _changed(model: ListedModel, fields: dict[str, Any]) -> ListedModel:
    name, window = fields.get("name"), fields.get("contextWindow")
    return ListedModel(
        name if isinstance(name, str) else model.name,
        int(window) if isinstance(window, int | float) and 1 <= window < 2**53 else model.context_window,
    )


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
