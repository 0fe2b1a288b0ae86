"""A file's bytes as text, with whatever is wrong with them."""

import codecs
from typing import NamedTuple

from agents_lsp.syntax.display import size_of
from agents_lsp.workspace.limits import FILE_BYTES, MIB


class Fault(NamedTuple):
    cause: str
    """What is wrong with the file, worded to follow "The file is"."""
    remedy: str


class Content(NamedTuple):
    text: str = ""
    """The decoded text, without a BOM. Bad bytes are U+FFFD, as the hosts read them."""
    size: int = 0
    bom: bool = False
    fault: Fault | None = None
    was_read: bool = True
    """False if `text` is empty because the file could not, or must not, be read."""
    is_secret: bool = False

    @property
    def verbatim(self) -> str:
        return "\ufeff" + self.text if self.bom else self.text

    @property
    def is_legible(self) -> bool:
        """Whether looking for refs or syntax in the text makes sense."""
        return self.was_read and self.fault not in _NOT_TEXT


_SAVE_AS_UTF8 = "Save it as UTF-8"
_UTF16 = Fault("UTF-16", _SAVE_AS_UTF8)
_UTF32 = Fault("UTF-32", _SAVE_AS_UTF8)
_BINARY = Fault("binary (it holds NUL bytes)", "Use a text file instead")
_NOT_TEXT = (_UTF16, _UTF32, _BINARY)

SECRET = Content(
    fault=Fault("a credentials file", "Use a file without secrets"), was_read=False, is_secret=True
)


def decode(data: bytes) -> Content:
    bom = data.startswith(codecs.BOM_UTF8)
    body = data[3:] if bom else data
    try:
        return Content(body.decode(), len(data), bom, _encoding_fault(data) if b"\0" in data else None)
    except UnicodeDecodeError as error:
        line = body.count(b"\n", 0, error.start) + 1
        invalid = Fault(f"not UTF-8 (byte 0x{body[error.start]:02X} on line {line})", _SAVE_AS_UTF8)
        return Content(body.decode(errors="replace"), len(data), bom, _encoding_fault(data) or invalid)


def unread(cause: str, remedy: str = "Replace it with a regular file", size: int = 0) -> Content:
    return Content(size=size, fault=Fault(cause, remedy), was_read=False)


def too_large(size: int) -> Content:
    return unread(
        f"{size_of(size)}, past the limit of {FILE_BYTES // MIB} MiB a file", "Split or shorten it", size
    )


def _encoding_fault(data: bytes) -> Fault | None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return _UTF32
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _UTF16
    if b"\0" not in data:
        return None
    # Without a BOM, UTF-16 shows as a NUL in most even bytes, or most odd ones, and few of the others.
    fewer, more = sorted(data[first:512:2].count(0) for first in (0, 1))
    return _UTF16 if more > max(1, min(len(data), 512) // 4) and fewer * 8 <= more else _BINARY
