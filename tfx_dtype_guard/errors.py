"""The two errors that callers see. A fault in the user's artifacts is a finding instead."""


class UsageError(ValueError):
    """The check could not run as asked: a path that isn't there, an unknown option, a file that won't parse."""


class Blocked(RuntimeError):
    """A gate did not find a passing result."""
