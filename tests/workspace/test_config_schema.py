"""The published schema is current, and an editor that uses it agrees with `check`."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from agents_lsp.workspace.config_schema import SCHEMA, violations

CHECKOUT = Path(__file__).parents[2]
PUBLISHED = json.loads((CHECKOUT / "schema" / "agents-lsp.schema.json").read_text())
# No whole float such as 1.0: JSON Schema calls that an integer, and TOML does not.
SCALARS = [True, False, -1, 0, 1, 0.5, 100, 101, "", "x", "pi", "off", "all", "strict", "missing-ref"]
VALUES = [*SCALARS, *([each] for each in SCALARS), [], [[]], {}, {"unknown": 1}]


def configs(schema):
    """Each value at each place that the schema knows."""
    yield from VALUES
    members = {**schema.get("properties", {}), "other": schema.get("additionalProperties") or {}}
    if schema.get("type") == "object":
        yield from ({key: value} for key, member in members.items() for value in configs(member))


def test_the_published_schema_is_current():
    script = CHECKOUT / "scripts" / "config_schema.py"
    assert json.loads(subprocess.check_output([sys.executable, script])) == PUBLISHED, "run `make docs`"


def test_the_published_schema_is_valid():
    assert PUBLISHED["$schema"] == Draft7Validator.META_SCHEMA["$id"]
    Draft7Validator.check_schema(PUBLISHED)


def test_a_general_validator_agrees_with_ours():
    validator = Draft7Validator(PUBLISHED)
    verdicts = [(config, validator.is_valid(config)) for config in configs(SCHEMA)]
    assert [config for config, is_valid in verdicts if is_valid == any(violations(config))] == []
    assert {is_valid for _, is_valid in verdicts} == {True, False}


@pytest.mark.parametrize("folder", [".", "examples/shop", "examples/release-kit"])
def test_our_own_configs_are_valid(folder):
    Draft7Validator(PUBLISHED).validate(tomllib.loads((CHECKOUT / folder / ".agents-lsp.toml").read_text()))
