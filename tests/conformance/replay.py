"""Compare the recorded cases, the real agents and our render. Exits with 1 if they differ. Linux only."""

import argparse
import json
import os
import shutil
import sys
from collections import Counter
from functools import partial
from importlib import import_module

import with_tools

from conformance.agents import PROGRAMS, version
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
from conformance.live import false_drift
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
    hosts = options.host or [host for host in PROGRAMS if not (options.live and host == "pi")]
    install({host: getattr(options, host) for host in hosts})
    isolate()
    if options.fresh:
        shutil.rmtree(FOLDER / "answers", ignore_errors=True)
    answers, results = Answers(FOLDER / "answers"), []
    for host in hosts:
        for subject, cases, judge in (
            ("layouts", start_cases(options, host), judge_start),
            ("layouts with later sources", source_cases(options, host), judge_sources),
        ):
            chosen = [each for each in cases if is_chosen(options, each)]
            judge = judge_live if options.live else partial(judge, answers, options.shrink)
            results += [replay(chosen, host, subject, judge)] if chosen else []
    if not results:
        sys.exit("No case fits these options.")
    return 0 if all(results) else 1


def start_cases(options, host):
    if host not in START_HOSTS:
        return []
    return [
        *(case for case in recorded_cases() if case["loaded"].get(host) is not None),
        *map(generated_case, range(options.seed, options.seed + options.layouts)),
        *map(generated_text_case, range(options.seed, options.seed + options.texts)),
    ]


def source_cases(options, host):
    cases = [case for case in recorded_source_cases() if host in case["hosts"]]
    if host in READ_HOSTS:
        cases += map(generated_read_case, range(options.seed, options.seed + options.reads))
    for seed in range(options.seed, options.seed + options.definitions):
        cases.append(import_module(f"conformance.definitions_{host}").generated_case(seed))
    return cases


def is_chosen(options, case):
    return case["id"].startswith(options.case) and (
        not options.event or options.event in case.get("event", ())
    )


def parse_options():
    parser = argparse.ArgumentParser(prog="make conformance", description=__doc__)
    for host in PROGRAMS:
        parser.add_argument(f"--{host}", metavar="VERSION", help="default: the recorded version")
    parser.add_argument("--host", action="append", choices=PROGRAMS, help="run only this agent")
    parser.add_argument("--layouts", type=int, default=100, help="how many layouts to generate")
    parser.add_argument("--texts", type=int, default=5, help="how many files crowded with refs to add")
    parser.add_argument("--reads", type=int, default=60, help="how many layouts with a read to generate")
    parser.add_argument("--definitions", type=int, default=100, help="how many with skills and the like")
    parser.add_argument("--case", default="", metavar="ID", help="run only cases whose id starts so")
    parser.add_argument("--event", choices=("read", "invoke", "subagent"), help="run only cases that have it")
    parser.add_argument("--seed", type=int, default=0, help="of the first generated layout")
    parser.add_argument("--live", action="store_true", help="demand no drift from `render --live`")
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
    for host, wanted in versions.items():
        with_tools.provide_agent(host, wanted)


def replay(cases, host, subject, judge):
    """Print each difference and a summary, and return whether all agree. `judge` gives each a kind."""
    counts = Counter()
    for case in cases:
        counts["recorded" if "loaded" in case or "hosts" in case else "generated"] += 1
        counts["gaps"] += host in case.get("gap", ())
        try:
            for kind, lines in judge(case, host):
                counts[kind] += 1
                print(f"{host} {case['id']}", *lines, sep="\n  ", flush=True)
        except RuntimeError as error:
            counts["failed"] += 1
            print(f"{host} {case['id']}: {error}", flush=True)
    print(
        f"{host} {version(host)}: {counts['recorded']} recorded and {counts['generated']} "
        f"generated {subject}; {counts['record']} differ from the record, "
        f"{counts['render']} from our render, {counts['gaps']} are known gaps, "
        f"{counts['failed']} did not run",
        flush=True,
    )
    return not (counts["record"] or counts["render"] or counts["failed"])


def judge_start(answers, shrink, case, host):
    """For a case in the format of hosts.json."""
    sent = answers.sent(case, host)

    def differs(each):
        return in_order(case, host, answers.sent(each, host)) != in_order(
            case, host, rendered_files(each, host)
        )

    for kind, files, expected in (
        ("record", case.get("loaded", {}).get(host), sent),
        ("render", rendered_files(case, host), expected_render(case, host, sent)),
    ):
        if files is not None and in_order(case, host, files) != in_order(case, host, expected):
            yield kind, [f"agent:  {sent}", f"{kind}: {files}"]
            if shrink and kind == "render":
                small = smallest(case, differs)
                print(json.dumps(small | {"loaded": {host: answers.sent(small, host)}}, indent=1), flush=True)


def judge_sources(answers, shrink, case, host):
    """For a case in the format of sources.json."""
    recorded, seen = case.get("hosts", {}).get(host), answers.observed(case, host)
    if recorded and any(
        in_order(case, host, seen.get(key, ())) != in_order(case, host, recorded.get(key, ()))
        for key in ("start", "event")
    ):
        yield "record", [f"agent:  {seen}", f"record: {recorded}"]
    if found := differences(case, host, seen):
        yield "render", found
        if shrink:
            small = smallest(case, lambda each: differences(each, host, answers.observed(each, host)))
            print(json.dumps(small | {"hosts": {host: answers.observed(small, host)}}), flush=True)


def judge_live(case, host):
    if host not in case.get("gap", ()) and (found := false_drift(case, host)):
        yield "render", found


def smallest(case, differs):
    def still_differs(smaller):
        try:
            return bool(differs(smaller))
        except RuntimeError:
            return False

    return shrunk(case, still_differs)


if __name__ == "__main__":
    sys.exit(main())
