class Error(Exception):
    """The base of all that Headrace raises. A solve that runs and fails is a Result instead."""


class InputError(Error, ValueError):
    """A bad argument, which the caller can mend."""


class DeviceError(Error, RuntimeError):
    """A device that was asked for is missing, or has failed."""


class OutOfMemory(Error, MemoryError):
    """Host or device memory ran out. The package stays usable."""
