"""`agents-lsp serve`."""

import gc
from argparse import Namespace


def run(arguments: Namespace) -> int:
    # The imports make a great many objects that all live to the end, so collecting them only costs time.
    gc.disable()
    from agents_lsp.lsp.main import serve

    gc.freeze()
    gc.enable()
    return serve()
