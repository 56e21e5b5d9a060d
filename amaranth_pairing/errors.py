"""The errors that users can cause. Each carries its exit status on the command line."""

__all__ = ["InputError", "ToolError", "ToolkitError", "UsageError"]


class ToolkitError(Exception):
    """The base of the toolkit's errors. Its message is a one-line reason, fit to show without a traceback.

    Attributes
    ----------
    exit_status : int
        The status with which the command line exits on this error.
    """

    exit_status: int


class UsageError(ToolkitError, ValueError):
    """An unknown name, or options that do not go together.

    Its exit status is 2.
    """

    exit_status = 2


class InputError(ToolkitError, ValueError):
    """A value that is malformed, mathematically unsuitable or over a limit.

    Its exit status is 3.
    """

    exit_status = 3


class ToolError(ToolkitError, RuntimeError):
    """An outside tool or a device failed or is missing.

    Its exit status is 4.
    """

    exit_status = 4
