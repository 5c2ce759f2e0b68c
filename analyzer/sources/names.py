"""What to make of a file's name, which may hold any bytes."""

import re
import shlex

_NO_EVIDENCE = re.compile(r"(?:^|[!/])(?:\.git|__MACOSX)(?:/|$)")


def shell_word(name: str) -> str:
    """What cannot be shown is left to printf, which every POSIX shell has."""
    if name.isprintable():
        return shlex.quote(name)
    octal = re.sub(rb"[^\w./ ]", lambda byte: b"\\%03o" % ord(byte[0]), name.encode(errors="surrogateescape"))
    return f"\"$(printf '{octal.decode()}')\""


def is_bookkeeping(path: str) -> bool:
    """What git and macOS keep beside the files."""
    return bool(_NO_EVIDENCE.search(path))
