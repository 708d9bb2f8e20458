"""Compiled code and threads, in processes with awkward surroundings."""

import os
import subprocess
import sys

import pytest

from comm_envs.compiled.threads import set_threads, split

KERNEL = """
from comm_envs.compiled.jit import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), len(double.func.stats.cache_hits))
"""


def output_of(script, folder, **environment):
    path = folder / "script.py"
    if not path.exists():  # numba may take a newer file for an edited one
        path.write_text(script)
    command = [sys.executable, path]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


def test_a_kernel_is_compiled_once(tmp_path):
    assert [output_of(KERNEL, tmp_path) for _ in range(2)] == ["42 0", "42 1"]


def test_a_kernel_runs_with_no_folder_to_cache_it_in(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # nobody can make a folder in a file
    places = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(blocked))
    assert output_of(KERNEL, tmp_path, **places) == "42 0"


def test_a_kernel_runs_when_its_cache_does_not_fit_on_disk(tmp_path):
    limit = "import numba, resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert output_of(limit + KERNEL, tmp_path, PYTHONDONTWRITEBYTECODE="1") == "42 0"


@pytest.mark.parametrize("before", ["", "play()"], ids=["first use", "later use"])
def test_a_large_rollout_runs_in_a_thread_that_outlives_the_main_one(tmp_path, before):
    script = f"""
import threading
import comm_envs

def play():
    comm_envs.set_threads(2)
    env = comm_envs.make_batch("PioneerNavigation-v0", 9000, max_cycles=2)
    return len(comm_envs.rollout(env, "random", 0).returns)

{before}
threading.Thread(target=lambda: (threading.main_thread().join(), print(play()))).start()
"""
    assert output_of(script, tmp_path) == "9000"


def test_an_error_in_another_threads_share_reaches_the_caller():
    previous = set_threads(2)
    try:
        with pytest.raises(ZeroDivisionError):
            split(lambda start, stop: 1 / (stop - 2), 2, 1)
    finally:
        set_threads(previous)
