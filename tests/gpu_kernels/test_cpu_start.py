import os
import subprocess
import sys

import pytest

from mastaba.gpu_kernels.cpu.compiling import compiled


def test_a_kernel_compiles_where_no_cache_can_be_written():
    homeless = eval(compile("lambda x: x + 1", "no such file", "eval"), {})
    assert compiled(homeless)(2) == 3


@pytest.mark.parametrize("setting", [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_NUM_THREADS": "0"}])
def test_numpy_stands_in_when_numba_cannot_run(setting):
    script = "import mastaba as mb; print(mb.pairwise([[1, 0]], [[1, 1]]).item())"
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, env=os.environ | setting, text=True) == "0.5\n"


def test_a_limit_on_threads_holds_though_it_is_set_after_numba_is_imported():
    script = (
        "import os, numba; os.environ['NUMBA_NUM_THREADS'] = '1'; "  # as on a Dask worker
        "from mastaba.gpu_kernels.cpu.threads import thread_count; print(thread_count())"
    )
    environment = os.environ | {"NUMBA_NUM_THREADS": "3"}
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, env=environment, text=True) == "1\n"


def test_a_program_may_still_choose_how_its_processes_start():
    script = (
        "import multiprocessing, numpy as np, mastaba as mb; "
        "mb.pairwise(np.ones((600, 100)), backend='cpu'); "
        "print(multiprocessing.get_start_method(allow_none=True))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "None\n"
