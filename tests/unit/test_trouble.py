"""Which exceptions are a verdict, which are our bugs, and which raise."""

import errno
import os

import pytest

from tfx_dtype_guard import files, trouble
from tfx_dtype_guard.errors import UsageError


class OpError(Exception):
    """Stands for TensorFlow's."""


def tf_error(name, text=""):
    return type(name, (OpError,), {})(text)


def raise_wrapped(error):
    """As Beam and TensorFlow do."""
    try:
        raise error
    except BaseException:
        raise RuntimeError("while running a step") from None


STORAGE = [
    PermissionError(errno.EACCES, "denied"),
    ConnectionResetError(),
    TimeoutError(),
    OSError(errno.ESTALE, "stale"),
    tf_error("UnavailableError"),
    tf_error("UnauthenticatedError"),
    tf_error("UnknownError", f"data.gz; {os.strerror(errno.EIO)}"),
]
VERDICTS = [
    ValueError(),
    FileNotFoundError(errno.ENOENT, "no model.pkl"),
    OSError("SavedModel file does not exist"),
    tf_error("NotFoundError"),
    tf_error("DataLossError"),
    tf_error("ResourceExhaustedError"),
]


@pytest.mark.parametrize("error", STORAGE, ids=repr)
def test_a_storage_error_in_the_users_code_raises_as_itself(error):
    with pytest.raises(type(error)), trouble.user_code():
        raise_wrapped(error)


@pytest.mark.parametrize("error", VERDICTS, ids=repr)
def test_any_other_error_in_the_users_code_is_the_users(error):
    with pytest.raises(trouble.UserCodeError), trouble.user_code():
        raise_wrapped(error)


def test_a_storage_error_on_a_row_loses_its_path():
    with pytest.raises(OSError, match="PermissionError") as raised, trouble.user_code(sees_features=True):
        raise PermissionError(errno.EACCES, "denied", "scans/secret.png")
    assert "secret" not in str(raised.value)


def test_a_wrapped_ctrl_c_is_a_ctrl_c():
    with pytest.raises(KeyboardInterrupt), trouble.user_code():
        raise_wrapped(KeyboardInterrupt())


def test_the_error_that_a_caller_is_handling_is_no_cause():
    def retry():
        with trouble.user_code():
            raise ValueError

    try:
        raise PermissionError
    except PermissionError:
        with pytest.raises(trouble.UserCodeError):
            retry()


@pytest.mark.parametrize("error", [KeyError(), RuntimeError(), tf_error("InvalidArgumentError")], ids=repr)
def test_these_are_bugs_where_our_code_raises_them(error):
    assert trouble.is_bug(error)


@pytest.mark.parametrize(
    "error",
    [*STORAGE, UsageError(), trouble.JobError(), MemoryError(), FileNotFoundError(), tf_error("NotFoundError")],
    ids=repr,
)
def test_these_are_not(error):
    assert not trouble.is_bug(error)


def test_a_bug_in_a_librarys_code_names_our_last_line():
    with pytest.raises(TypeError) as raised:
        files.match(["secret"])
    assert ", called from files.py:" in trouble.describe_bug(raised.value)


@pytest.mark.parametrize("ask", [files.exists, files.is_dir])
def test_a_path_that_may_not_be_seen_is_not_taken_for_absent(ask, tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "denied", path)

    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(os, "stat", refuse)
        ask(str(tmp_path))
