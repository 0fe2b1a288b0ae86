"""The sizes past which we refuse."""

import errno
import os

MIB = 1024 * 1024
FILE_BYTES = 8 * MIB
FOLDER_REF_FILES = 1000
PROMPT_BYTES = 64 * MIB


class RefusalError(Exception):
    """A request that cannot be met. The message is written for the user and names the cause."""


class TooLargeError(OSError):
    def __init__(self, size: int) -> None:
        super().__init__(errno.EFBIG, os.strerror(errno.EFBIG))
        self.size = size
