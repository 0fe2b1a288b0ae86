"""The model that Pi starts with."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from agents_lsp.hosts.pi.catalog import Models, known_models
from agents_lsp.hosts.pi.settings import project_settings, user_settings
from agents_lsp.hosts.pi.wording import wording_of
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

_THINKING_LEVEL = re.compile(r":(?:off|minimal|low|medium|high|xhigh|max)\Z")


class Model(NamedTuple):
    provider: str
    id: str
    name: str
    context_window: int | None = None
    """None for a model that no catalog lists."""
    doubt: str | None = None
    """A sentence, if Pi may pick another model."""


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
        doubt = f"The default model {name} is in none of Pi's catalogs, so Pi may start with another."
        return Model(provider, model_id, model_id, doubt=doubt)
    model = Model(provider, model_id, *known[provider, model_id])
    if not _is_enabled(model, settings.get("enabledModels")):
        doubt = f"`enabledModels` does not name the default model {name}, so Pi may start with another."
        return model._replace(doubt=doubt)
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
        doubt = f"Pi may take {code(spelled)} for {ids}. Write the whole id to say which."
        return max(similar, key=lambda each: each.id)._replace(doubt=doubt)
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
