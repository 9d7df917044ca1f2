"""Small Examples artifacts."""

from benchmarks.building import records, write
from tests.support.folders import new_folder


def write_examples(columns, split="eval"):
    """An Examples artifact's folder, from columns or from serialized records."""
    root = new_folder()
    write(root / f"Split-{split}" / "data.gz", records(columns) if isinstance(columns, dict) else columns)
    return str(root)
