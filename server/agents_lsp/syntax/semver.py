"""Version ranges, as npm reads them."""

import nodesemver  # type: ignore[import-untyped]


def is_range(text: str) -> bool:
    return nodesemver.valid_range(text, False) is not None


def satisfies(version: str, wanted: str) -> bool:
    try:
        return bool(nodesemver.satisfies(version, wanted))
    except ValueError:
        return False
