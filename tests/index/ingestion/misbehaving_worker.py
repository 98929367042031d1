"""The real worker, with a reader that goes wrong in the way that a file's text says."""

import os
import re
import sys

from index.ingestion.parsing import extract, worker

FAULTS = {
    b"crash": os.abort,
    b"hang": lambda: re.fullmatch("(a+)+", "a" * 64 + "b"),
    b"swell": lambda: bytearray(8 * 2**30),
    b"print": lambda: os.write(1, b"noise"),
}
read_content = extract.read_content


def misbehave(name, data):
    FAULTS.get(data, lambda: None)()
    return read_content(name, data)


extract.read_content = misbehave
worker.main(*map(int, sys.argv[1:]))
