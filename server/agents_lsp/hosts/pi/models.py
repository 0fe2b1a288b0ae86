"""The models that Pi knows, and the one that it starts with."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from agents_lsp.hosts.pi.settings import agent_folder, project_settings, user_settings
from agents_lsp.hosts.pi.wording import Catalog, ListedModel, wording_of
from agents_lsp.hosts.settings import Syntax, read_settings
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

DEFAULT_WINDOW = 128_000

Models = dict[tuple[str, str], ListedModel]
_THINKING_LEVEL = regex(r":(?:off|minimal|low|medium|high|xhigh|max)\Z")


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
    path = paths.child(agent_folder(snap), "models.json")
    return _object(read_settings(snap, path, Syntax.COMMENTED_JSON).get("providers"))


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


class Model(NamedTuple):
    provider: str
    id: str
    name: str
    context_window: int | None = None
    """None for a model that no catalog lists."""
    caveat: str | None = None
    """A note for the user, if Pi may pick another model."""


def model_for(snap: Snapshot, start: str, spelled: str | None) -> Model | None:
    """The one `spelled` as for `--model`, else Pi's default. Raises `RefusalError` for a bad spelling."""
    settings = {**user_settings(snap), **project_settings(snap, start)}
    provider, model_id = settings.get("defaultProvider"), settings.get("defaultModel")
    if spelled is not None:
        return _spelled(known_models(snap, wording_of(snap).catalog), spelled.strip())
    if not (provider and model_id and isinstance(provider, str) and isinstance(model_id, str)):
        return None
    known, name = known_models(snap, wording_of(snap).catalog), code(f"{provider}/{model_id}")
    if (provider, model_id) not in known:
        caveat = f"The default model {name} is in none of Pi's catalogs, so Pi may start with another."
        return Model(provider, model_id, model_id, caveat=caveat)
    model = Model(provider, model_id, *known[provider, model_id])
    if not _is_enabled(model, settings.get("enabledModels")):
        caveat = f"`enabledModels` does not name the default model {name}, so Pi may start with another."
        return model._replace(caveat=caveat)
    return model


def _spelled(known: Models, spelled: str) -> Model:
    bare = _THINKING_LEVEL.sub("", spelled)
    for text in (spelled.lower(), bare.lower()):
        found = [key for key in known if "/".join(key).lower() == text]
        found = found or [key for key in known if key[1].lower() == text]
        if len(found) == 1:
            return Model(*found[0], *known[found[0]])
    provider, _, model_id = bare.partition("/")
    if not provider or not model_id:
        raise RefusalError(f"{code(spelled)} does not name one model; write it as PROVIDER/ID.")
    offered = [Model(*key, *model) for key, model in known.items() if key[0].lower() == provider.lower()]
    similar = [each for each in offered if model_id.lower() in f"{each.id}\n{each.name}".lower()]
    if len(similar) > 1:
        ids = listed([code(each.id) for each in similar], "or")
        caveat = f"Pi may take {code(spelled)} for {ids}. Write the whole id to say which."
        return max(similar, key=lambda each: each.id)._replace(caveat=caveat)
    # Pi calls a model that its catalog lacks by its id.
    return similar[0] if similar else Model(offered[0].provider if offered else provider, model_id, model_id)


def _is_enabled(model: Model, patterns: object) -> bool:
    if not isinstance(patterns, list) or not patterns:
        return True
    return any(
        fnmatchcase(name.lower(), _THINKING_LEVEL.sub("", str(pattern)).lower())
        for pattern in patterns
        for name in (model.id, f"{model.provider}/{model.id}")
    )
