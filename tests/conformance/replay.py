"""Compare the recorded cases, the real agents and our render. Exits with 1 if they differ. Linux only."""

import argparse
import json
import os
import shutil
import sys
from collections import Counter
from importlib import import_module

import with_tools

from conformance.agents import AGENTS
from conformance.answers import Answers
from conformance.cases import (
    expected_render,
    in_order,
    recorded_cases,
    recorded_source_cases,
    rendered_files,
)
from conformance.comparison import differences
from conformance.generator import generated_case, generated_read_case, generated_text_case
from conformance.shrink import shrunk
from e2e.loopback import isolate

FOLDER = with_tools.AGENTS
# Pi's start has end-to-end tests of its own.
START_HOSTS = ("claude", "gemini", "codex")
# The others add nothing to a file that they read.
READ_HOSTS = ("claude", "gemini")


def main():
    options = parse_options()
    if sys.platform != "linux":
        sys.exit("The agents are run in a network namespace, which only Linux has.")
    hosts = options.host or list(AGENTS)
    install({host: getattr(options, host) for host in hosts})
    isolate()
    if options.fresh:
        shutil.rmtree(FOLDER / "answers", ignore_errors=True)
    results = []
    for host in hosts:
        if host in START_HOSTS and not (options.event or options.case):
            results.append(replay(start_cases(options), host, options.shrink))
        results.append(replay_sources(source_cases(options, host), host, options.shrink))
    return 0 if all(results) else 1


def start_cases(options):
    return [
        *recorded_cases(),
        *map(generated_case, range(options.seed, options.seed + options.layouts)),
        *map(generated_text_case, range(options.seed, options.seed + options.texts)),
    ]


def source_cases(options, host):
    cases = [case for case in recorded_source_cases() if host in case["hosts"]]
    if host in READ_HOSTS:
        cases += map(generated_read_case, range(options.seed, options.seed + options.reads))
    for seed in range(options.seed, options.seed + options.definitions):
        cases.append(import_module(f"conformance.definitions_{host}").generated_case(seed))
    cases = [case for case in cases if case["id"].startswith(options.case)]
    return [case for case in cases if not options.event or options.event in case.get("event", ())]


def parse_options():
    parser = argparse.ArgumentParser(prog="make conformance", description=__doc__)
    for host in AGENTS:
        parser.add_argument(f"--{host}", metavar="VERSION", help="default: the recorded version")
    parser.add_argument("--host", action="append", choices=AGENTS, help="run only this agent")
    parser.add_argument("--layouts", type=int, default=100, help="how many layouts to generate")
    parser.add_argument("--texts", type=int, default=5, help="how many files crowded with refs to add")
    parser.add_argument("--reads", type=int, default=60, help="how many layouts with a read to generate")
    parser.add_argument("--definitions", type=int, default=100, help="how many with skills and the like")
    parser.add_argument("--case", default="", metavar="ID", help="run only source cases whose id starts so")
    parser.add_argument("--event", choices=("read", "invoke", "subagent"), help="run only cases that have it")
    parser.add_argument("--seed", type=int, default=0, help="of the first generated layout")
    parser.add_argument("--shrink", action="store_true", help="print each difference as a small new case")
    parser.add_argument("--fresh", action="store_true", help="forget the agents' earlier answers")
    return parser.parse_args()


def install(versions):
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])
    for program in ("ip", "unshare"):
        if not shutil.which(program):
            sys.exit(
                f"`{program}` is needed on the PATH. Debian has it in {with_tools.DEBIAN_PACKAGES[program]}."
            )
    with_tools.provide_node()
    for host, version in versions.items():
        with_tools.provide_agent(host, version)


def replay(cases, host, shrink):
    """Print each difference and a summary, and return whether all agree."""
    modules = FOLDER / host / "node_modules"
    answers = Answers(modules, FOLDER / "answers")
    counts = Counter()
    for case in cases:
        recorded = case.get("loaded", {}).get(host)
        if "loaded" in case and recorded is None:
            continue
        counts["generated" if recorded is None else "recorded"] += 1
        try:
            sent = answers.sent(case, host)
        except RuntimeError as error:
            counts["failed"] += 1
            print(f"{host} {case['id']}: {error}", flush=True)
            continue
        counts["gaps"] += host in case.get("gap", ())
        for name, files, expected in (
            ("record", recorded, sent),
            ("render", rendered_files(case, host), expected_render(case, host, sent)),
        ):
            if files is not None and in_order(case, host, files) != in_order(case, host, expected):
                counts[name] += 1
                print(f"{host} {case['id']}\n  agent:  {sent}\n  {name}: {files}", flush=True)
                if shrink and name == "render":
                    print(json.dumps(new_case(case, host, answers), indent=1), flush=True)
    return summary(host, modules, "layouts", counts)


def replay_sources(cases, host, shrink):
    """The same for cases in the format of sources.json."""
    modules = FOLDER / host / "node_modules"
    answers = Answers(modules, FOLDER / "answers")
    counts = Counter()
    for case in cases:
        recorded = case.get("hosts", {}).get(host)
        counts["generated" if recorded is None else "recorded"] += 1
        try:
            seen = answers.observed(case, host)
        except RuntimeError as error:
            counts["failed"] += 1
            print(f"{host} {case['id']}: {error}", flush=True)
            continue
        if recorded and any(
            in_order(case, host, seen.get(key, ())) != in_order(case, host, recorded.get(key, ()))
            for key in ("start", "event")
        ):
            counts["record"] += 1
            print(f"{host} {case['id']}\n  agent:  {seen}\n  record: {recorded}", flush=True)
        if found := differences(case, host, seen):
            counts["render"] += 1
            print(f"{host} {case['id']}", *found, sep="\n  ", flush=True)
            if shrink:
                print(json.dumps(new_source_case(case, host, answers)), flush=True)
    return summary(host, modules, "layouts with later sources", counts)


def summary(host, modules, subject, counts):
    print(
        f"{host} {AGENTS[host].version(modules)}: {counts['recorded']} recorded and {counts['generated']} "
        f"generated {subject}; {counts['record']} differ from the record, "
        f"{counts['render']} from our render, {counts['gaps']} are known gaps, "
        f"{counts['failed']} did not run",
        flush=True,
    )
    return not (counts["record"] or counts["render"] or counts["failed"])


def new_case(case, host, answers):
    def differs(smaller):
        try:
            sent = answers.sent(smaller, host)
        except RuntimeError:
            return False
        return in_order(case, host, sent) != in_order(case, host, rendered_files(smaller, host))

    small = shrunk(case, differs)
    return small | {"loaded": {host: answers.sent(small, host)}}


def new_source_case(case, host, answers):
    def differs(smaller):
        try:
            seen = answers.observed(smaller, host)
        except RuntimeError:
            return False
        return bool(differences(smaller, host, seen))

    small = shrunk(case, differs)
    return small | {"hosts": {host: answers.observed(small, host)}}


if __name__ == "__main__":
    sys.exit(main())
