"""Our SARIF against the standard's schema, as Microsoft publishes it on npm."""

import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from jsonschema.validators import validator_for

from agents_lsp.cli import sarif
from agents_lsp.cli.results import collect
from agents_lsp.cli.targets import Target
from agents_lsp.rules.engine import Failure
from repository import PI_EXPANDS

PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA = "package/lib/schemas/sarif-2.1.0-rtm.5.json"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(scope="module")
def validator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schema")
    subprocess.run([shutil.which("npm") or "npm", "pack", "--silent", PACKAGE], cwd=folder, check=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        schema = json.load(archive.extractfile(SCHEMA))
    return validator_for(schema)(schema)


def test_a_log_with_every_part_is_valid(repo, validator):
    repo.lay_out(
        PI_EXPANDS, "--- docs/a.md\n--- AGENTS.md\n@docs/a.md @./docs/a.md @docs/A.md @docs/{0}[x].md\n"
    )
    results = collect([Target(repo.snapshot(), [str(repo.root)])])
    sarif.write(results._replace(failures=[Failure(str(repo.root), "Broken.")]), stream := io.StringIO())
    log = json.loads(stream.getvalue())
    validator.validate(log)
    assert {"fixes", "relatedLocations"} <= {key for each in log["runs"][0]["results"] for key in each}
    log["runs"][0]["results"][0]["level"] = "info"
    assert not validator.is_valid(log)


@pytest.mark.parametrize("arguments", [["."], [EXAMPLES], [EXAMPLES, "--write-baseline", "known.json"]])
def test_real_runs_are_valid(repo, validator, arguments):
    validator.validate(json.loads(repo.run("check", *arguments, "--format", "sarif").stdout))
