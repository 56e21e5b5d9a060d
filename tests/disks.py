"""A disk that fills up, and what a folder holds."""

import contextlib
import resource


@contextlib.contextmanager
def full_disk(room):
    """No file of this process, or of a child, grows past `room` bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def contents(folder):
    """Everything under `folder`, hidden files too. What is no ordinary file has `None`."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }
