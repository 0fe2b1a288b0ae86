"""`agents-lsp serve`."""

from argparse import Namespace

from agents_lsp.lsp.main import serve


def run(arguments: Namespace) -> int:
    return serve()
