"""`agents-lsp serve`. To add a feature, give it a module with `register(server)` and list it here."""

import asyncio
import gc
import logging
import os
import sys
from argparse import Namespace
from typing import BinaryIO

from agents_lsp.lsp import sync
from agents_lsp.lsp.connection import Connection
from agents_lsp.lsp.features import (
    annotations,
    changes,
    code_actions,
    compare,
    completion,
    extension_sources,
    hover,
    navigation,
    outline,
    rename,
    render_prompt,
)
from agents_lsp.lsp.server import Server
from agents_lsp.workspace.snapshot import Inputs

_FEATURES = (
    sync,
    hover,
    completion,
    navigation,
    rename,
    code_actions,
    annotations,
    render_prompt,
    compare,
    changes,
    outline,
    extension_sources,
)


def run(arguments: Namespace) -> int:
    """Speak LSP on standard input and output until the client leaves. Returns the exit code."""
    # A stray `print`, ours or a library's, must not reach the wire.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # pygls would log whole messages, and a traceback for each refused request.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # During background checks, the thread that reads a keystroke waits this long for its turn.
    sys.setswitchinterval(0.0002)
    # Remembered answers live long, and by default would be searched for cycles again and again.
    gc.set_threshold(20_000)
    return asyncio.run(_run(source, sink))


async def _run(source: BinaryIO, sink: BinaryIO) -> int:
    server = Server(Inputs.of_process())
    for feature in _FEATURES:
        feature.register(server)
    return await Connection(server, source, sink).run()
