"""Cut a case down to what it takes to show a difference."""


def shrunk(case, differs):
    case = {"symlinks": {}} | case
    case = _fewest([*case["files"], *case["symlinks"]], lambda names: _with_paths(case, names), differs)
    lines = [(name, line) for name, text in case["files"].items() for line in text.splitlines(keepends=True)]
    case = _fewest(lines, lambda kept: _with_lines(case, kept), differs)
    return _fewest([*case["files"], *case["symlinks"]], lambda names: _with_paths(case, names), differs)


def _fewest(items, build, differs):
    """Drop runs of items, long ones first, while the case built from the rest still differs."""
    size = len(items)
    while size > 1:
        size = (size + 1) // 2
        for start in reversed(range(0, len(items), size)):
            rest = items[:start] + items[start + size :]
            if differs(build(rest)):
                items = rest
    return build(items)


def _with_paths(case, names):
    tables = [key for key in ("files", "markers", "symlinks", "encodings") if key in case]
    return case | {key: {name: value for name, value in case[key].items() if name in names} for key in tables}


def _with_lines(case, lines):
    files = {name: "".join(line for owner, line in lines if owner == name) for name in case["files"]}
    if "markers" not in case:
        return case | {"files": files}
    markers = {name: marker for name, marker in case["markers"].items() if marker in files[name]}
    return case | {"files": files, "markers": markers}
