"""Telling a machine without CUDA from one whose CUDA is broken."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from mastaba.gpu_kernels.backend import BackendAbsent, BackendError

_NO_DEVICE = 100  # cudaErrorNoDevice
_DRIVER_TOO_OLD = 35  # cudaErrorInsufficientDriver


def find_cupy() -> ModuleType:
    """CuPy, if it has a device to run on. `cupy.is_available()` would hide the reason why not."""
    with broken_if_fails("importing CuPy"):
        try:
            import cupy
        except ModuleNotFoundError as error:
            if error.name != "cupy":
                raise
            raise BackendAbsent(
                "CuPy is not installed; add the extra cuda12 or cuda13 to match your driver, "
                'as in pip install ".[cuda13]" in a clone'
            ) from None
    with broken_if_fails("looking for a device"):
        if cupy.cuda.runtime.driverGetVersion() == 0:
            raise BackendAbsent("no NVIDIA driver is installed")
        if _count_devices(cupy.cuda.runtime) == 0:
            raise BackendAbsent("the NVIDIA driver finds no GPU")
    return cupy


@contextmanager
def broken_if_fails(step: str) -> Iterator[None]:
    try:
        yield
    except BackendError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split()) or type(error).__name__
        raise broken(f"{step} failed: {reason}") from error


def broken(reason: str) -> BackendError:
    return BackendError(f"the cuda back end is broken: {reason}")


def _count_devices(runtime: ModuleType) -> int:
    try:
        return int(runtime.getDeviceCount())
    except runtime.CUDARuntimeError as error:
        if error.status == _NO_DEVICE:
            return 0
        if error.status == _DRIVER_TOO_OLD:
            major = runtime.driverGetVersion() // 1000
            raise broken(
                f"the NVIDIA driver is for CUDA {major}, too old for this CuPy; "
                "update it, or install the extra that matches it"
            ) from error
        raise
