"""The JSON Schemas accept just what the readers accept. An unknown key is only a warning, so both take it."""

import json
import random
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from agents_lsp.pi_tools.bundle.catalog import read_catalog
from agents_lsp.pi_tools.bundle.layout import read_routing, read_sections

EXTENSION = Path(__file__).parents[2] / "editors" / "vscode"
ENTRY = {"inherit": True, "snippet": "a", "guidelines": ["a"], "description": "a"}
ALIASED = {"promptSnippet": "a", "promptGuidelines": ["a"]}
RULES = ["a", {"text": "a", "scope": "main", "tools": ["a"]}]
FILES = {
    "tools": (read_catalog, [{"a": ENTRY, "b*": ALIASED}, {"tools": {"a": ALIASED}}, {"tools": ENTRY}]),
    "routing": (read_routing, [RULES, {"rules": RULES}]),
    "sections": (read_sections, [{"order": ["a"], "subagentExclude": ["b_2-c"]}]),
}
KEYS = [*ENTRY, *ALIASED, "tools", "rules", "text", "scope", "order", "subagentExclude", "$schema"]
KEYS += ["", "*a", "?", "[a]", "a*", "inhert", "other"]
VALUES = [None, True, False, 1, "", "a", "A", "1a", "a b", "preamble", "subagent", [], ["a"], [1], {}, ENTRY]


def variants(value):
    """Every document that is one change away."""
    yield from VALUES
    if isinstance(value, dict):
        yield from ({**value, key: each} for key in KEYS if key not in value for each in VALUES)
        for key, inner in value.items():
            yield {other: value[other] for other in value if other != key}
            yield from ({**value, key: each} for each in variants(inner))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from ([*value[:index], each, *value[index + 1 :]] for each in variants(inner))


def schema_at(url):
    schema = json.loads((EXTENSION / url).read_text(encoding="utf-8"))
    Draft7Validator.check_schema(schema)
    assert schema["allowComments"] and schema["allowTrailingCommas"]
    return Draft7Validator(schema)


@pytest.mark.parametrize("name", FILES)
def test_the_schema_and_the_reader_agree(repo, name):
    read, seeds = FILES[name]
    validator, path = schema_at(f"schemas/{name}.schema.json"), str(repo.write(f"{name}.jsonc", ""))
    near, chance = [each for seed in seeds for each in variants(seed)], random.Random(0)
    farther = [chance.choice([*variants(each)]) for each in chance.choices(near, k=300)]
    verdicts = set()
    for document in (*seeds, *near, *farther):
        is_read = not read(repo.snapshot(buffers={path: json.dumps(document)}), path).file.invalid
        assert validator.is_valid(document) == is_read, document
        verdicts.add(is_read)
    assert verdicts == {True, False}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("folder", [".", "config", "config/prompt", ".pi", ".pi/x", ".pi/config/prompt"])
def test_vs_code_faults_a_file_only_where_its_path_makes_it_ours(repo, folder, name):
    manifest = json.loads((EXTENSION / "package.json").read_text(encoding="utf-8"))
    path = repo.write(f"{folder}/{name}.jsonc", "7").as_posix()
    applied = [
        schema_at(each["url"])
        for each in manifest["contributes"]["jsonValidation"]
        if any(fnmatchcase(path, pattern.replace("**/", "*")) for pattern in each["fileMatch"])
    ]
    is_ours = "invalid-config" in {finding.rule for finding in repo.findings(hosts=["pi"])}
    assert any(not each.is_valid(7) for each in applied) == is_ours
    assert applied or folder in (".", "config")
