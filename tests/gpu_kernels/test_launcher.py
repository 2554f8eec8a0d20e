import logging
import mmap

import numpy as np
import pytest

from mastaba.gpu_kernels import selection
from mastaba.gpu_kernels.cuda import launcher
from mastaba.gpu_kernels.cuda.kernels import KERNELS
from mastaba.gpu_kernels.reference import NumpyBackend
from support.emulator import cupy as stand_in
from support.emulator.raw_kernels import RawKernel

SUM_ROWS = KERNELS["sum_rows"]


def sum_rows(cupy, launch=None, blocks=1, shared_bytes=0, **changed):
    arguments = {
        "rows": cupy.ones((4, 2)),
        "n_rows": 4,
        "n_columns": 2,
        "labels": cupy.zeros(4, np.int32),
        "span": 256,
        "n_private": 0,
        "sums": cupy.zeros((1, 2)),
    } | changed
    launch = launch or launcher.Launcher(cupy)
    launch(SUM_ROWS, *arguments.values(), blocks=blocks, block_terms=1, shared_bytes=shared_bytes)
    return arguments["sums"].tolist()


@pytest.fixture
def grids(emulated_cupy, monkeypatch):
    """The first block and the number of blocks of each launch. No kernel runs."""
    seen = []

    def record(self, grid, block, args, shared_mem):
        seen.append((args[0], *grid))

    monkeypatch.setattr(RawKernel, "__call__", record)
    return seen


def test_integers_of_any_width_arrive_whole(cupy):
    assert sum_rows(cupy, n_rows=np.uint8(4), n_columns=np.int32(2), span=2**40) == [[4, 4]]


def test_an_empty_grid_runs_no_block(cupy):
    assert sum_rows(cupy, blocks=0) == [[0, 0]]


def test_wrong_arguments_are_refused(cupy):
    for changed, error, message in [
        ({"rows": np.ones((4, 2))}, TypeError, "`rows` of sum_rows must be a CuPy array"),
        ({"labels": cupy.zeros(4, np.int64)}, TypeError, "`labels` .* int32, not int64"),
        ({"rows": cupy.ones((2, 4)).T}, ValueError, "`rows` .* C-contiguous"),
        ({"span": 256.0}, TypeError, "integer"),
        ({"span": 2**63}, OverflowError, "too large"),
        ({"surplus": 1}, TypeError, "takes 7 arguments, not 8"),
        ({"shared_bytes": 1 << 20}, ValueError, "shared memory"),
    ]:
        with pytest.raises(error, match=message):
            sum_rows(cupy, **changed)


def test_an_array_on_another_device_is_refused(emulated_cupy):
    rows = emulated_cupy.ones((4, 2))
    rows.device.id = 1
    with pytest.raises(ValueError, match="on GPU 1"):
        sum_rows(emulated_cupy, rows=rows)


def test_primitives_refuse_what_no_kernel_handles(cupy):
    cuda = selection.load("cuda")
    with pytest.raises(TypeError, match="no CUDA kernel lookup<int64>"):
        cuda.lookup(cupy.zeros((1, 1), np.int64), cupy.zeros(1, np.int32), cupy.ones((1, 1)))
    with pytest.raises(ValueError, match="rows of 3 and of 2 columns"):
        cuda.pairwise(cupy.ones((1, 3)), cupy.ones((1, 2)), "absolute", None, np.float32)


def test_kernels_compile_once_per_device(emulated_cupy, grids, monkeypatch, caplog):
    compiled = []
    get_function = emulated_cupy.RawModule.get_function

    def record(module, name):
        compiled.append(emulated_cupy.Device.id)
        return get_function(module, name)

    monkeypatch.setattr(emulated_cupy.RawModule, "get_function", record)
    caplog.set_level(logging.INFO, "mastaba")
    launch, nothing = launcher.Launcher(emulated_cupy), emulated_cupy.zeros(0)
    for device in 0, 0, 1, 0, 1:
        monkeypatch.setattr(emulated_cupy.Device, "id", device)
        sum_rows(emulated_cupy, launch, rows=nothing, labels=nothing.astype("i4"), sums=nothing)
    assert compiled == [0, 1]
    assert caplog.messages == ["Compiling the CUDA kernels"] * 2


def test_launches_are_cut_for_a_watchdog(emulated_cupy, grids, monkeypatch):
    monkeypatch.setattr(launcher, "WATCHDOG_TERMS", 4)
    sum_rows(emulated_cupy, blocks=10)
    assert grids == [(0, 4), (4, 4), (8, 2)]


def test_without_a_watchdog_only_the_grid_limit_cuts(emulated_cupy, grids, monkeypatch):
    monkeypatch.setattr(launcher, "WATCHDOG_TERMS", 4)
    monkeypatch.setitem(emulated_cupy.Device.attributes, "KernelExecTimeout", 0)
    sum_rows(emulated_cupy, blocks=2**31 + 4)
    assert grids == [(0, 2**31 - 1), (2**31 - 1, 5)]


def test_jobs_cut_into_many_launches_give_the_same_answers(cupy, rng, monkeypatch):
    monkeypatch.setattr(launcher.Launcher, "_blocks_per_launch", lambda self, block_terms: 1)
    rows, labels = rng.integers(9, size=(300, 3)) / 32, rng.integers(4, size=300, dtype=np.int32)
    codes, offsets = rng.integers(5, size=(300, 2), dtype=np.uint8), np.array([0, 5], np.int32)
    table = rng.integers(99, size=(10, 70), dtype=np.int32)

    def answers(backend):
        send, counts = backend.xp.asarray, backend.xp.zeros((4, 10))
        coded = send(codes), send(offsets)
        backend.move(counts, *coded, send(np.ones(300)), send(labels - 1), send(labels))
        results = [
            counts,
            backend.pairwise(send(rows), None, "absolute", None, np.float32),
            backend.lookup(*coded, send(table / 2)),
            *backend.nearest(*coded, send(table)),
            backend.sum_rows(send(rows), send(labels), 4),
        ]
        return [result.tolist() for result in results]

    assert answers(selection.load("cuda")) == answers(NumpyBackend())


@pytest.fixture
def huge(cupy, monkeypatch):
    """CUDA with room for 2^31 results. Emulated, only a large grid's last blocks get to run."""
    cuda = selection.load("cuda")
    if cupy is not stand_in:
        if cuda.free_bytes() < 20 << 30:
            pytest.skip("this test needs 20 GiB on the GPU")
        return cuda
    launch = RawKernel.__call__

    def untouched(shape, dtype):
        no_reserve = 0x4000
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | no_reserve)
        return cupy.ndarray(np.frombuffer(pages, dtype).reshape(shape))

    def last_blocks(self, grid, block, args, shared_mem):
        skipped = grid[0] - 2 if grid[0] > 500 else 0
        args = (args[0] + skipped, *args[1:])
        launch(self, (grid[0] - skipped,), block, args, shared_mem=shared_mem)

    monkeypatch.setattr(cupy, "empty", untouched)
    monkeypatch.setattr(RawKernel, "__call__", last_blocks)
    return cuda


def test_pairs_past_two_to_the_31(huge):
    values = np.arange(46_600) / 2**16
    found = huge.pairwise(huge.xp.asarray(values[:, None]), None, "absolute", None, np.float32)
    expected = abs(values[-1] - values[-100:]).tolist()
    assert found[-1, -100:].tolist() == found[-100:, -1].tolist() == expected


def test_lookups_past_two_to_the_31(huge):
    xp, n = huge.xp, 46_400
    table = xp.arange(n, dtype=float).reshape(1, n)
    found = huge.lookup(xp.zeros((n, 1), np.uint8), xp.zeros(1, np.int32), table)
    assert found[-1, -100:].tolist() == list(range(n - 100, n))
