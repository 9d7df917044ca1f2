"""The error for a wrong call. A fault in the user's artifacts is a finding instead."""


class UsageError(ValueError):
    """The check could not run as asked: a path that isn't there, an unknown option, a file that won't parse."""
