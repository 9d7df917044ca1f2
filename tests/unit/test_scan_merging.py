"""What a sum of scans keeps."""

from tests.unit.builder.pieces import failure
from tfx_dtype_guard.evidence.failure import FailureKind
from tfx_dtype_guard.evidence.scan import Scan


def test_many_failures_of_one_kind_do_not_push_out_an_unreadable_file():
    raising = [Scan(failures=failure(FailureKind.RAISES, f"error {number}")) for number in range(40)]
    damaged = Scan(files=(0,), failures=failure(FailureKind.UNREADABLE_FILE, "it is cut short"))
    total = sum(raising, damaged)
    assert len(total.failures_of(FailureKind.UNREADABLE_FILE)) == 1
    assert len(total.failures_of(FailureKind.RAISES)) == 16
    assert not total.covers(1)
