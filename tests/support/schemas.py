"""Small Schema artifacts."""

from tests.support.folders import new_folder


def write_schema(**features):
    """A Schema artifact's folder. Each value is the rest of its feature, in text format."""
    folder = new_folder()
    text = " ".join(f'feature {{ name: "{name}" {rest} }}' for name, rest in features.items())
    (folder / "schema.pbtxt").write_text(text)
    return str(folder)


def fixed(kind, *sizes):
    """A feature that every example has, in this shape."""
    dims = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    return f"type: {kind} presence {{ min_fraction: 1 }} shape {{ {dims} }}"
