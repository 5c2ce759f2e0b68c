import signal
import sys


def unwind_on_sigterm() -> None:
    """By default it would leave workers and temporary files behind."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
