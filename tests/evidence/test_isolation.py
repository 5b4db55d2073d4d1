"""A check that misbehaves gets its own outcome, spoils no other and leaves nothing behind."""

import pytest
from batch import Batch, is_running

HOLDS = 'import os, subprocess, sys, time; c.that("fine", True)\n'
SLEEPER = 'print(subprocess.Popen(["sleep", "300"], start_new_session={}).pid)\n'

# name: (body, outcome, part of the reason). They run in this order, in one slot.
CASES = {
    "hangs": (SLEEPER.format(True) + "time.sleep(300)", "error", "timed out after 0.5 s"),
    "segfaults": ("import ctypes; ctypes.string_at(0)", "error", "signal 11"),
    "exits": ("sys.exit(0)", "error", "exited early"),
    "exits_hard": ("os._exit(0)", "error", "exited early"),
    "eats_memory": ("x = np.ones(25 * 10**6); time.sleep(300)", "error", "out of memory at 150"),
    "asks_for_too_much": ("np.ones(2**50)", "error", "out of memory"),
    "floods": ('while True: os.write(1, b"x" * 10**6)', "error", "printed more than"),
    "reads_input": ("input()", "error", "EOFError"),
    "patches": (
        'np.pi = 3; os.environ["LEAK"] = "1"; os.chdir("/"); import shared; shared.X = 2',
        *("passed", ""),
    ),
    "leaves_children": (SLEEPER.format(False) + SLEEPER.format(True), "passed", ""),
    "leaves_a_worker": (
        "import multiprocessing as m\n"
        "worker = m.Process(target=time.sleep, args=[300]); worker.start(); print(worker.pid)",
        *("passed", ""),
    ),
    "leaves_files": ("import tempfile; tempfile.mkdtemp(); os.system('mktemp')", "passed", ""),
    "unspoiled": (
        "import shared, tempfile\n"
        'assert np.pi > 3 and "LEAK" not in os.environ and shared.X == 1\n'
        'assert os.path.exists("record.toml") and not os.listdir(tempfile.gettempdir())',
        *("passed", ""),
    ),
    "z_loses_its_host": ('os.getenv("KILL") and os.kill(os.getppid(), 9)', "passed", ""),
    "z_outlives_it": ("", "passed", ""),
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    settings = "[review]\nmemory = 150\ntimeout = 60\njobs = 1"
    batch = Batch(tmp_path_factory.mktemp("isolation"), settings)
    batch.write("shared.py", "X = 1")
    for name, (body, _, _) in CASES.items():
        batch.function(name, HOLDS + body, **({"timeout": 0.5} if name == "hangs" else {}))
    batch.outside.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(batch.outside))
        batch.review()
    return batch


@pytest.mark.parametrize("name", CASES)
def test_each_gets_its_own_outcome(batch, name):
    _, outcome, reason = CASES[name]
    assert batch.runs[name].outcome == outcome, batch.runs[name].reason
    assert reason in batch.runs[name].reason


def test_nothing_is_left_running_or_in_the_temporary_folder(batch):
    outputs = [batch.whole(name).output for name in ("hangs", "leaves_children", "leaves_a_worker")]
    processes = [int(word) for output in outputs for word in output.split()]
    assert len(processes) >= 3 and not any(map(is_running, processes))
    assert not list(batch.outside.iterdir())


def test_a_run_that_loses_its_supervisor_is_an_error_despite_an_earlier_pass(batch):
    names = ("z_loses_its_host", "z_outlives_it")
    environment = {"KILL": "1", "TMPDIR": str(batch.outside)}
    batch.run("review", *(batch.codes[name] for name in names), env=environment, status=1)
    assert [batch.check(name).state for name in names] == ["error", "passed"]
    assert not list(batch.outside.iterdir())


def test_a_check_can_open_a_socket_however_long_the_temporary_folders_name(project, tmp_path):
    folder = tmp_path / ("long" * 30)
    folder.mkdir()
    source = """
        import socket, tempfile
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(tempfile.mkdtemp() + "/listener")
            assert listener.getsockname()
    """
    project.theory(source, "s.py")
    project.run("review", env={"TMPDIR": str(folder)})
    assert project.state() == "passed"
