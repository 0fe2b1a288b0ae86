"""`agents-lsp rules`."""

import sys
from argparse import Namespace

from agents_lsp.cli.terminal import ExitCode, Painter
from agents_lsp.rules.index import all_rules
from agents_lsp.syntax.display import closest, code
from agents_lsp.workspace.limits import RefusalError

_REFERENCE_HEAD = """\
# Rules

<!-- Made by `make docs` from the rules' docstrings. Edit those, not this page. -->

`agents-lsp rules RULE` prints one section of this page. [Configuration](configuration.md) says how to
change a rule's level and how to suppress a finding.

| Rule | Default | Reports |
|---|---|---|"""


def run(arguments: Namespace) -> int:
    rules, paint = all_rules(), Painter(sys.stdout)
    if arguments.rule and arguments.rule not in rules:
        near = closest(arguments.rule, rules)
        advice = f"Did you mean {code(near)}?" if near else "`agents-lsp rules` lists them."
        raise RefusalError(f"{code(arguments.rule)} is not a rule. {advice}")
    if arguments.rule:
        print(rules[arguments.rule].page())
    elif arguments.format == "markdown":
        print(reference())
    else:
        width = max(map(len, rules))
        for rule in rules.values():
            level = rule.severity.value
            print(f"{paint('bold', rule.id.ljust(width))}  {paint(level, level.ljust(7))}  {rule.summary}")
        print("\n`agents-lsp rules RULE` explains one.")
    return ExitCode.CLEAN


def reference() -> str:
    rules = all_rules().values()
    rows = [f"| [`{rule.id}`](#{rule.id}) | {rule.severity.value} | {rule.summary} |" for rule in rules]
    return "\n\n".join(["\n".join([_REFERENCE_HEAD, *rows]), *(rule.page(depth=2) for rule in rules)])
