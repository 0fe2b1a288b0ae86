import re
import shlex

import pytest

from agents_lsp.cli.arguments import parse_arguments


@pytest.mark.parametrize("command", ["", "check", "render", "compare", "diff", "rules", "serve"])
def test_each_example_in_the_help_is_a_valid_call(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        parse_arguments([*command.split(), "--help"])
    examples = re.findall(r"^  agents-lsp (.*?) +#", capsys.readouterr().out, re.M)
    assert examples
    for example in examples:
        assert parse_arguments(shlex.split(example)).command.startswith(command)
