import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.pi.models import model_for
from agents_lsp.hosts.pi.wording import Catalog, ListedModel, placeholders
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Reach

AGENT = "~/.pi/agent"
SHIPPED = {("acme", "big"): ListedModel("Big", 200_000), ("acme", "big-2"): ListedModel("Big 2", 300_000)}
DEFAULT = {"defaultProvider": "acme", "defaultModel": "big"}


def snapshot(repo):
    snap = repo.snapshot(Reach.MACHINE)
    snap.inputs = snap.inputs._replace(installed=placeholders("")._replace(catalog=Catalog(SHIPPED, 1000)))
    return snap


def model(repo, spelled=None):
    return model_for(snapshot(repo), str(repo.root), spelled)


def test_the_flag_beats_the_project_which_beats_the_user(repo):
    assert model(repo) is None
    repo.write(f"{AGENT}/settings.json", json.dumps(DEFAULT))
    assert model(repo) == ("acme", "big", "Big", 200_000, None)
    repo.write(".pi/settings.json", '{"defaultModel": "big-2"}')
    assert model(repo).id == "big-2"
    assert model(repo, "other/x") == ("other", "x", "x", None, None)


@pytest.mark.parametrize("spelled", ["ACME/Big-2", "acme/big-2:high", "big-2", "acme/g-2"])
def test_pis_other_spellings(repo, spelled):
    assert model(repo, spelled) == ("acme", "big-2", "Big 2", 300_000, None)


@pytest.mark.parametrize(
    ("settings", "spelled"),
    [({"defaultModel": "gone"}, None), ({"enabledModels": ["other/*"]}, None), ({}, "acme/bi")],
)
def test_a_choice_that_pi_may_make_otherwise_is_doubted(repo, settings, spelled):
    repo.write(f"{AGENT}/settings.json", json.dumps(DEFAULT | settings))
    assert "Pi may" in model(repo, spelled).caveat


def test_models_json_defines_and_overrides_and_its_key_stays_there(repo):
    repo.write(
        f"{AGENT}/models.json",
        """\ufeff{"providers": {"acme": { // Ours
            "apiKey": "hunter2", "models": [{"id": "own"}, {"id": "big-2", "name": "Two"},],
            "modelOverrides": {"big": {"contextWindow": 5000}, "own": {"name": "Own"}}}}}""",
    )
    assert model(repo, "acme/own")[2:4] == ("Own", 128_000)
    assert model(repo, "acme/big-2")[2:4] == ("Two", 128_000)
    prompt = render_prompt(snapshot(repo), str(repo.root), "pi", RenderOptions(model="acme/big"))
    assert prompt.context_window == 5000 and "hunter2" not in str(prompt)


@pytest.mark.parametrize(("date", "window"), [(1001, 7), (1000, 200_000)])
def test_a_fetched_catalog_counts_only_if_it_is_newer_than_pis_own(repo, date, window):
    store = {"acme": {"lastModified": date, "models": [{"id": "big", "name": "Big", "contextWindow": 7}]}}
    repo.write(f"{AGENT}/models-store.json", json.dumps(store))
    assert model(repo, "acme/big").context_window == window


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"acme": 1, "providers": {"acme": {"models": [1, {"id": 2}]}}}']
)
def test_broken_catalogs_add_nothing(repo, text):
    repo.write(f"{AGENT}/models.json", text)
    repo.write(f"{AGENT}/models-store.json", text)
    assert model(repo, "acme/big").name == "Big"
