"""agents-lsp. Every module here is internal: the command line and the protocol are the interface."""

__version__ = "0.1.0"
