"""What the package raises and warns with. Each holds just a message, so it can be pickled."""


class StormglassError(Exception):
    """The base of every error, and itself a failure of the program: a bug, or a kill."""


class InputError(StormglassError, ValueError):
    """Bad input. The message gives the file or flag, the place and the fix."""


class DeadlockError(StormglassError):
    """The workload cannot finish. The message says which ranks wait for what."""


class ProgramError(StormglassError):
    """The `stormglass` program is missing, or a Dask worker has another version of it."""


class StormglassWarning(UserWarning):
    """A warning of the program, or failed points in a sweep."""
