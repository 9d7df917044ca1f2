"""How drafting ends where it can't tell the label."""

from tfx_dtype_guard.evidence.draft import Doubt


class NoDraft(Exception):
    """Any config would be a blind guess."""

    def __init__(self, headline: str, help: str) -> None:
        super().__init__(f"{headline}; {help}")
        self.reason = Doubt(headline, help)
