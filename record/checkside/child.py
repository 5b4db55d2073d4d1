"""Run one check, in a process that was forked for it and ends with it."""

from __future__ import annotations

import atexit
import gc
import io
import json
import os
import random
import signal
import sys
import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from inspect import isasyncgen, iscoroutine, isgenerator, signature
from types import FunctionType, ModuleType
from typing import Any, NoReturn

from record.checkside import asserts, libraries, watch
from record.checkside import fingerprint as fp
from record.checkside.hooks import Hooks
from record.checkside.ledger import Ledger, TooManyValues, describe

Job = Mapping[str, Any]


class Unrunnable(Exception):
    """The check cannot be started; the message says why."""


def prepare(job: Job, spool: str) -> watch.Watcher:
    """Before the fork, do what is the same for every check of a project."""
    watcher = watch.Watcher.of(job, spool)
    os.environ[watch.VARIABLE] = json.dumps(watcher.place)
    watcher.look_away(True)
    Hooks(watcher).install()
    return watcher


def run(job: Job, watcher: watch.Watcher) -> NoReturn:
    status = 70
    try:
        status = _run(job, watcher)
    except BaseException:
        traceback.print_exc()
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        os._exit(status)


def _run(job: Job, watcher: watch.Watcher) -> int:
    os.chdir(job["root"])
    os.environ["RECORD_SEED"] = str(job["seed"])
    ledger = Ledger(watcher.emit)
    path = os.path.join(job["root"], job["path"])
    process, status = os.getpid(), 0
    module = _module(job, path)
    try:
        if not (job["compiled"] or os.path.isfile(path)):
            watcher.note("source", path)
            raise Unrunnable(f"{job['path']} is missing; restore it, or detach the check")
        for declared in job["data"]:
            watcher.declare(declared)
        if not path.lower().endswith(".py"):
            _become_interpreter(job, path, watcher)
        _run_python(job, module, watcher, ledger)
    except SystemExit as exit:
        status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
        status = status % 256 or int(status != 0)
        if isinstance(exit.code, str):
            print(exit.code, file=sys.stderr)
        if job["function"]:
            watcher.emit("problem", f"it exited early, with status {status}")
    except (Unrunnable, TooManyValues) as error:
        watcher.emit("problem", str(error))
    except BaseException as error:
        _report(error, job, watcher, ledger)
    if module.__name__ == "__main__":
        _describe(module, watcher)
    try:
        _wind_down(module)
    except Exception:
        traceback.print_exc()  # As in Python itself, this does not change the exit status.
    if os.getpid() == process:
        watcher.emit("end")
    return status


def _module(job: Job, path: str) -> ModuleType:
    name = job["path"][: -len(".py")].replace("/", ".") if job["function"] else "__main__"
    module = ModuleType(f"check_{name}" if job["function"] and name in sys.modules else name)
    module.__file__, module.__package__ = path, name.rpartition(".")[0]
    return module


def _run_python(job: Job, module: ModuleType, watcher: watch.Watcher, ledger: Ledger) -> None:
    path, name = str(module.__file__), job["function"]
    sys.argv[:] = [path]
    sys.path[:0] = dict.fromkeys([os.path.dirname(path), job["root"]])
    if job["search"]:
        # In a replay, stored packages go before installed ones, but never hide the stdlib's.
        at = next((i for i, p in enumerate(sys.path) if libraries.is_installed(p)), len(sys.path))
        sys.path[at:at] = job["search"]
    if name and "numpy" not in sys.modules:
        raise Unrunnable(f"{sys.executable} cannot import numpy; install it there")
    _seed(job["seed"])

    def in_thread(event: Any) -> None:
        if not isinstance(event.exc_value, SystemExit):
            _report(event.exc_value, job, watcher, ledger)

    threading.excepthook = in_thread
    code, sites = job["compiled"] or asserts.rewritten(watcher.source(path), path, name)
    setattr(module, asserts.NAME, asserts.Asserts(ledger, sites))
    sys.modules[module.__name__] = module
    watcher.look_away(False)
    exec(code, vars(module))
    if name:
        from record.checkside.check import Check

        function = getattr(module, name, None)
        if not callable(function):
            raise Unrunnable(f"{job['path']} has no function {name}; restore it, or detach it")
        _describe(function, watcher)
        check = Check(job["seed"], ledger=ledger, declare=watcher.declare)
        plain = isinstance(function, FunctionType) and function.__code__.co_argcount
        result = function(check) if plain or signature(function).parameters else function()
        if iscoroutine(result) or isgenerator(result) or isasyncgen(result):
            raise Unrunnable(f"{name} is async or yields, so it did not run; use a plain function")


def _seed(seed: int) -> None:
    random.seed(seed)
    if "numpy" in sys.modules:
        generators = sys.modules["numpy"].random
        generators.seed(seed % 2**32)
        # `default_rng()` takes its entropy from here. Forked workers must not share one stream.
        source, entropy = generators.bit_generator, generators.bit_generator.randbits
        source.randbits = random.Random(seed + 2**64).getrandbits
        os.register_at_fork(after_in_child=lambda: setattr(source, "randbits", entropy))


def _describe(check: object, watcher: watch.Watcher) -> None:
    about = str(check.__doc__ or "").strip().partition("\n\n")[0]
    if about:
        watcher.emit("about", " ".join(about.split())[:1000])


def _become_interpreter(job: Job, path: str, watcher: watch.Watcher) -> NoReturn:
    folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
    watcher.declare(path, "source")
    if not job["interpreter"]:
        raise Unrunnable(f"no interpreter runs {suffix} files; name one in record.toml")
    siblings = os.path.join(folder, "*" + suffix)
    watcher.note("siblings", siblings)
    for name in fp.names(fp.listing("siblings", siblings)):
        watcher.declare(os.path.join(folder, name), "source")
    Hooks(watcher).launched(None, job["interpreter"])
    watcher.emit("foreign")
    # Python ignores this signal, and a program that inherited that would break `yes | head`.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(job["interpreter"][0], [*job["interpreter"], os.path.join(".", job["path"])])
    except OSError as error:
        raise Unrunnable(f"cannot start {job['interpreter'][0]}: {error.strerror}") from None


def _report(error: BaseException, job: Job, watcher: watch.Watcher, ledger: Ledger) -> None:
    frames = [
        f"{frame.f_code.co_filename.replace(job['root'] + '/', '')}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not libraries.is_library(frame.f_code.co_filename)
    ]
    where = f" at {frames[-1]}" if frames else ""
    # Sent apart from the output, where a quoted `print("FAIL")` would pass for a verdict.
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    ours = ("record/checkside/", "<frozen importlib")
    watcher.emit("traceback", "".join(x for x in lines if not any(o in x for o in ours))[-8000:])
    if ledger.accounts_for(error):
        return
    if isinstance(error, AssertionError) and not job["function"]:
        ledger.expect(f"the assertion{where}", "assert", ok=False, message=describe(error))
    elif isinstance(error, MemoryError):
        watcher.emit("problem", f"it ran out of memory{where}")
    else:
        watcher.emit("problem", f"it crashed{where} with {describe(error)}")


def _wind_down(module: ModuleType) -> None:
    """What an interpreter does on leaving, and a script may rely on."""
    if module.__name__ == "__main__":
        threading._shutdown()  # type: ignore[attr-defined]
    else:
        # A function is over when it returns: stop its pools and workers, and wait for nothing.
        for stop in reversed(threading._threading_atexits):  # type: ignore[attr-defined]
            stop()
        if "multiprocessing" in sys.modules:
            for worker in sys.modules["multiprocessing"].active_children():
                worker.kill()
    atexit._run_exitfuncs()
    if module.__name__ == "__main__":
        vars(module).clear()  # Closes the files that it left open; its helpers' are flushed.
        for held in gc.get_objects():
            if type(held) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                with suppress(OSError, ValueError):
                    held.flush()
