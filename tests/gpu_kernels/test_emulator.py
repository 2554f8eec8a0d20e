"""The stand-in is as strict as CuPy. On a GPU the tests that take `cupy` check CuPy itself."""

import sys

import numpy as np
import pytest

from mastaba.gpu_kernels import selection
from support.emulator import cupy as stand_in
from support.emulator import toolchain

MISTAKES = {
    "implicit conversion": lambda xp, x: np.asarray(x),
    "host array on the right": lambda xp, x: x + np.ones(3),
    "host array on the left": lambda xp, x: np.ones(3) * x,
    "host array in a function": lambda xp, x: xp.concatenate([x, np.ones(3)]),
    "list as an operand": lambda xp, x: xp.minimum(x, [1, 2, 3]),
    "list as an array": lambda xp, x: xp.bincount([1, 2, 3]),
    "host array assigned": lambda xp, x: x.__setitem__(slice(None), np.ones(3)),
    "device index into a host array": lambda xp, x: np.ones(3)[xp.arange(2)],
    "device number as an index": lambda xp, x: range(x.argmax()),
    "text": lambda xp, x: xp.asarray(np.array(["a"])),
    "keyword that CuPy lacks": lambda xp, x: x.max(initial=0),
    "function that CuPy lacks": lambda xp, x: xp.errstate,
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_raise(cupy, mistake):
    x = cupy.ones(3)
    with pytest.raises((TypeError, ValueError, AttributeError, IndexError)):
        MISTAKES[mistake](cupy, x)


def test_results_stay_on_the_device(cupy):
    x = cupy.asarray([3.0, 1, 2])
    for number in x.sum(), x[0], cupy.argmin(x), np.max(x), (x > 1).any():
        assert selection.on_device(number)
        assert number.shape == ()
    assert cupy.where(x > 1, np.float32(2) * x, 0)[np.array([2, 1])].get().tolist() == [4, 0]


def test_transfers_copy_and_views_share(cupy):
    host = np.zeros(3)
    x = cupy.asarray(host)
    x[1:] += 1
    x.get()[0] = 5
    assert cupy.asarray(x) is x
    assert (host.tolist(), x.tolist()) == ([0, 0, 0], [0, 1, 1])


def test_other_tests_do_not_see_the_stand_in():
    assert sys.modules.get("cupy") is not stand_in
    assert selection.choose("auto").xp is not stand_in


def kernel(cupy, body):
    code = f"__global__ void trial(int* x, int n) {{ {body} }}"
    return cupy.RawModule(code, name_expressions=["trial"]).get_function("trial")


def test_a_barrier_waits_for_every_thread(emulated_cupy):
    x = emulated_cupy.zeros(4, np.int32)
    body = """static __shared__ int s[4]; s[threadIdx.x] = threadIdx.x;
              __syncthreads(); x[threadIdx.x] = s[n - threadIdx.x];"""
    kernel(emulated_cupy, body)((1,), (4,), (x, np.int32(3)))
    assert x.tolist() == [3, 2, 1, 0]


def test_faulty_launches_raise(emulated_cupy):
    x = emulated_cupy.zeros(4, np.int32)
    trial = kernel(emulated_cupy, "if (threadIdx.x < n) __syncthreads();")
    with pytest.raises(RuntimeError, match="barrier"):
        trial((1,), (4,), (x, np.int32(2)))
    with pytest.raises(TypeError, match="=i8"):
        trial((1,), (4,), (x, 4))
    with pytest.raises(ValueError, match="not granted"):
        trial((1,), (4,), (x, np.int32(4)), shared_mem=50_000)


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_tool_skips_except_in_ci(monkeypatch, tmp_path, ci, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match=r"g\+\+") as caught:
        toolchain.require_compiler()
    assert caught.type is outcome.Exception
