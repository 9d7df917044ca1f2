"""Slices and queries."""

from tests.unit.builder.columns import IDS, ONES, ROWS, SCORES
from tests.unit.builder.pieces import first_rows, metric, slicing, threshold
from tests.unit.rules.case import BINARY, CRASH, Case
from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.evidence.groups import GroupCounts, Grouping, Oddity, Smallest
from tfx_dtype_guard.evidence.plan import OutputKey, Slice
from tfx_dtype_guard.evidence.replay import OddKind, OddScores
from tfx_dtype_guard.evidence.scales import Direction


def sliced(spec, rows, *, rows_with_key=ROWS, overall=True, **plan):
    """Keywords for a config with one slicing spec, into which that many rows fall."""
    rows_in_slice = {spec: first_rows(rows)}
    if overall:
        rows_in_slice[Slice()] = first_rows(ROWS)
    return {
        "plan": {"computed_slices": tuple(rows_in_slice), **plan},
        "scan": {
            "rows_in_slice": rows_in_slice,
            "rows_with_key": dict.fromkeys(spec.features, first_rows(rows_with_key)),
        },
    }


def computing(*specs, wanted=None, **plan):
    """Keywords for a config with those slicing specs, and a threshold on the slice `wanted`."""
    return {"plan": {"computed_slices": specs, "threshold_only_slices": (wanted,) if wanted else (), **plan}}


def groups(smallest=5, largest=50, **odd):
    """Four groups. `odd` says how many have each oddity."""
    counts = {Oddity[name.upper()]: first_rows(number) for name, number in odd.items()}
    return GroupCounts(4, Smallest(smallest, RecordId(0, 7)), largest, counts)


def one_row_queries(number):
    return {"scan": {"groups": {Grouping("query"): groups(smallest=1, one_row=number)}}}


def weighted_groups(by, **counts):
    scan = {"rows_in_slice": {ISLAND: first_rows(ROWS)}, "groups": {Grouping(by, OutputKey("", "")): groups(**counts)}}
    return {"weights": ONES, "scan": scan}


def smallest_slice(rows):
    return {
        "scan": {
            "rows_in_slice": {ISLAND: first_rows(ROWS)},
            "groups": {Grouping(ISLAND): groups(rows)},
        }
    }


def under_threshold(*, overall=True, scores=None, limit=None, **odd):
    """Keywords for a threshold on AUC over four islands. `scores` are a right and a wrong model's on the odd ones."""
    specs = (Slice(), ISLAND) if overall else (ISLAND,)
    odd_scores = {OddKind(Oddity[name.upper()]): OddScores(*scores) for name in odd if scores}
    return BINARY | {
        "thresholds": [limit or threshold()],
        "plan": {"computed_slices": specs},
        "scan": {
            "rows_in_slice": dict.fromkeys(specs, first_rows(ROWS)),
            "groups": {Grouping(ISLAND, OutputKey("", ""), weighted=False): groups(**odd)},
        },
        "replay": {"odd_scores": {"result": odd_scores}},
    }


def with_vectors(rows):
    keywords = sliced(ISLAND, ROWS)
    keywords["scan"]["rows_with_indicator"] = {"island": first_rows(rows)}
    return keywords


def lacking(key, rows):
    return {"scan": {"rows_lacking_key": {key: first_rows(rows)}}}


def shortest_query(rows):
    return {"scan": {"groups": {Grouping("query"): groups(rows)}}}


def ndcg(query_key="query", gain_key="label", **fields):
    return BINARY | {"metrics": [metric("NDCG", query_key=query_key, settings={"gain_key": gain_key}, **fields)]}


ISLAND = slicing("island")
DREAM = slicing(island="Dream")
SQL = slicing(sql=True)
NO_DROP = threshold(change=True, direction=Direction.HIGHER_IS_BETTER, bounds={"absolute": -0.01})
AT_MOST = threshold(bounds={"upper_bound": 0.5})

CASES = [
    Case(
        "slice-key-not-found",
        "a misspelled key, which the sample is enough to show",
        bad=sliced(slicing("iland"), 0, rows_with_key=0) | {"complete": False},
        near_misses=[sliced(slicing("iland"), 1, rows_with_key=1)],
    ),
    Case(
        "slice-key-not-found", "a misspelled key with a value", bad=sliced(slicing(iland="Dream"), 0, rows_with_key=0)
    ),
    Case(
        "slice-key-not-found",
        "a key like no other",
        bad=sliced(slicing("colony"), 0, rows_with_key=0),
        near_misses=[{"complete": False}],
    ),
    Case(
        "empty-slice",
        "a value that the data lacks",
        bad=sliced(DREAM, 0),
        near_misses=[sliced(DREAM, 1), {"complete": False}],
        severity="warning",
    ),
    Case(
        "empty-slice",
        "the threshold is for other slices too",
        bad=sliced(DREAM, 0) | {"thresholds": [threshold()]},
        severity="warning",
    ),
    Case("empty-slice", "a threshold needs it", bad=sliced(DREAM, 0) | {"thresholds": [threshold(slices=(DREAM,))]}),
    Case("empty-slice", "it is the only slice", bad=sliced(DREAM, 0, overall=False) | {"thresholds": [threshold()]}),
    Case(
        "threshold-slice-not-computed",
        "only the overall slice is",
        bad=computing(Slice(), wanted=DREAM) | {"scan": {"rows_in_slice": {DREAM: first_rows(0)}}},
    ),
    Case(
        "threshold-slice-not-computed",
        "only another value is",
        bad=computing(slicing(island="Biscoe"), wanted=DREAM) | {"config_only": True},
        near_misses=[computing(ISLAND, wanted=DREAM), computing(SQL, wanted=DREAM), computing(ISLAND, wanted=SQL)],
    ),
    Case(
        "sql-slice-dropped",
        "no SQL engine",
        bad=computing(SQL, sql_works=False),
        near_misses=[computing(SQL, sql_works=True), computing(ISLAND, sql_works=False)],
    ),
    Case(
        "small-slice",
        "one row short",
        bad=computing(ISLAND, min_slice_size=50) | smallest_slice(49) | {"thresholds": [threshold()]},
        near_misses=[smallest_slice(50), {"complete": False}],
    ),
    Case("bad-query-key", "missing in one row", bad=ndcg() | lacking("query", 1), near_misses=[lacking("query", 0)]),
    Case(
        "bad-query-key",
        "misspelled, with a crash",
        bad=ndcg(query_key="querry") | lacking("querry", ROWS) | {"crash": CRASH},
    ),
    Case("missing-gain", "missing in one row", bad=ndcg() | lacking("label", 1), near_misses=[lacking("label", 0)]),
    Case(
        "missing-gain",
        "misspelled, with a crash",
        bad=ndcg(gain_key="lable") | lacking("lable", ROWS) | {"crash": CRASH},
    ),
    Case(
        "short-query",
        "one result short",
        bad=BINARY | shortest_query(4) | {"metrics": [metric("Precision", query_key="query", top_k=(1, 5))]},
        near_misses=[shortest_query(5), {"complete": False}, ndcg(top_k=(1, 5))],
    ),
    Case(
        "one-row-queries",
        "a threshold, and the document's id",
        bad=ndcg() | one_row_queries(4) | {"thresholds": [threshold()]},
        near_misses=[one_row_queries(2), {"predictions": SCORES, "labels": IDS}, {"complete": False}],
    ),
    Case("one-row-queries", "most of them", severity="warning", bad=ndcg() | one_row_queries(3)),
    Case(
        "uneven-query-weights",
        "in two queries",
        bad=ndcg() | weighted_groups("query", uneven_weights=2),
        near_misses=[weighted_groups("query"), {"metrics": [metric("Precision", query_key="query")]}],
    ),
    Case(
        "weightless-slice",
        "under ExactMatch",
        bad=computing(ISLAND) | weighted_groups(ISLAND, weightless=1) | {"metrics": ["ExactMatch"], "predictions": IDS},
        near_misses=[weighted_groups(ISLAND), {"complete": False}, {"metrics": ["MeanAbsoluteError"]}],
    ),
    Case(
        "weightless-slice",
        "a bound on a loss, which is 0 on every slice",
        bad=under_threshold(weightless=4, scores=(0, 0), limit=AT_MOST, overall=False)
        | {"metrics": ["BinaryCrossentropy"], "weights": ONES},
        near_misses=[under_threshold(limit=AT_MOST) | {"metrics": ["BinaryCrossentropy"]}],
    ),
    Case(
        "one-class-slice",
        "AUC is 0 on one island",
        bad=under_threshold(no_positives=1, scores=(0, 0)),
        near_misses=[
            under_threshold(),
            under_threshold(no_positives=1, scores=(1, 0)) | {"metrics": ["BinaryAccuracy"]},
            under_threshold(no_positives=1, scores=(0, 0), limit=threshold(slices=(Slice(),))),
            {"complete": False},
        ],
    ),
    Case(
        "one-class-slice",
        "a change threshold that has only such slices",
        bad=under_threshold(no_positives=3, no_negatives=1, scores=(0, 0), limit=NO_DROP, overall=False),
    ),
    Case(
        "one-class-slice",
        "a change threshold that has other slices too",
        bad=under_threshold(no_positives=3, scores=(0, 0), limit=NO_DROP, overall=False),
        severity="warning",
    ),
    Case(
        "tiny-slice",
        "three of four",
        bad=under_threshold(tiny=3, largest=5),
        near_misses=[under_threshold(), {"thresholds": []}, {"metrics": ["ExampleCount"]}],
        severity="warning",
    ),
    Case(
        "tiny-slice", "beside large ones, which keep their threshold", bad=under_threshold(tiny=1), severity="warning"
    ),
    Case("slice-by-vector", "one-hot", bad=with_vectors(ROWS), near_misses=[with_vectors(1)], severity="warning"),
]
