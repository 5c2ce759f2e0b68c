class LeasehoundError(Exception):
    """A wrong call or an unusable input. The message is written for the user."""
