"""Names a label's classes after the feature that it is made from, if that feature plainly is a class label."""

from collections import Counter
from collections.abc import Sequence

from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.words import clip, printable

_MAX_CLASSES = 32  # a feature with more distinct values may well hold names or free text
_MIN_EXAMPLES = 5  # a value that fewer have may be one person's
_MAX_RARE_SHARE = 0.05  # of the examples; a few rare classes stay unnamed, and don't cost the others their names
_MAX_NAME_LENGTH = 60


def name_classes(source: Column, label: Column, records: Sequence[bytes]) -> dict[int, str]:
    """The string of each class id that is made from just one. `records` has each row's serialized example."""
    texts, ids = source.dense, label.dense
    if texts is None or ids is None or texts.size != ids.size:
        return {}
    if source.dtype != "string" or ids.dtype.kind != "i":
        return {}
    common_texts = _find_common_classes(texts.reshape(len(records), -1).tolist(), records)
    pairs = set(zip(ids.ravel().tolist(), texts.ravel().tolist(), strict=True))
    texts_of_id = Counter(class_id for class_id, _ in pairs)
    return {
        class_id: clip(printable(text), _MAX_NAME_LENGTH)
        for class_id, text in pairs
        if text in common_texts and texts_of_id[class_id] == 1
    }


def _find_common_classes(texts_by_row: list[list[bytes]], records: Sequence[bytes]) -> set[bytes]:
    """Nothing, unless the feature has few values and nearly all are common. Copies of an example count once."""
    by_record = dict(zip(records, texts_by_row, strict=True))
    examples_with = Counter(text for texts in by_record.values() for text in set(texts))
    common = {text for text, examples in examples_with.items() if examples >= _MIN_EXAMPLES}
    rare_examples = sum(not common.issuperset(texts) for texts in by_record.values())
    if len(examples_with) > _MAX_CLASSES or rare_examples > _MAX_RARE_SHARE * len(by_record):
        return set()
    return common
