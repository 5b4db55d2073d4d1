"""Run one check, in a process that was forked for it and ends with it."""

from __future__ import annotations

import atexit
import json
import os
import random
import sys
import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from inspect import signature
from types import ModuleType
from typing import Any, NoReturn

from record.checkside import asserts, libraries, watch
from record.checkside import fingerprint as fp
from record.checkside.ledger import Ledger, TooManyValues, describe

Job = Mapping[str, Any]


class Unrunnable(Exception):
    """The check cannot be started; the message says why."""


def run(job: Job, spool: str) -> NoReturn:
    status = 70
    try:
        status = _run(job, spool)
    except BaseException:
        traceback.print_exc()
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        os._exit(status)


def _run(job: Job, spool: str) -> int:
    place = {key: job[key] for key in ("root", "tree", "keep", "mirror")}
    place["spool"] = spool
    os.chdir(job["root"])
    os.environ["RECORD_SEED"] = str(job["seed"])
    os.environ[watch.VARIABLE] = json.dumps(place)
    watcher = watch.Watcher(**place)
    ledger = Ledger(watcher.emit)
    path = os.path.join(job["root"], job["path"])
    process, status = os.getpid(), 0
    module = _module(job, path)
    try:
        if not os.path.isfile(path):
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
    _wind_down(module)
    watcher.finish()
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
    sys.path[:0] = dict.fromkeys([os.path.dirname(path), job["root"], *job["search"]])
    random.seed(job["seed"])
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(job["seed"] % 2**32)
    elif name:
        raise Unrunnable(f"{sys.executable} cannot import numpy; install it there")

    recorder = asserts.Asserts(ledger)
    code = recorder.compile(watcher.source(path), path, name)
    setattr(module, asserts.NAME, recorder)
    sys.modules[module.__name__] = module
    watcher.install()
    exec(code, vars(module))
    function = getattr(module, name, None) if name else module
    about = (getattr(function, "__doc__", None) or "").strip().partition("\n\n")[0]
    if function is not None and about:
        watcher.emit("about", " ".join(about.split())[:1000])
    if name:
        from record.checkside.check import Check

        if not callable(function):
            raise Unrunnable(f"{job['path']} has no function {name}; restore it, or detach it")
        check = Check(job["seed"], ledger=ledger, declare=watcher.declare)
        function(check) if signature(function).parameters else function()


def _become_interpreter(job: Job, path: str, watcher: watch.Watcher) -> NoReturn:
    folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
    watcher.declare(path, "source")
    if not job["interpreter"]:
        raise Unrunnable(f"no interpreter runs {suffix} files; name one in record.toml")
    siblings = os.path.join(folder, "*" + suffix)
    watcher.note("siblings", siblings)
    for name in os.fsdecode(fp.listing("siblings", siblings)).splitlines():
        watcher.declare(os.path.join(folder, name), "source")
    watcher.emit("foreign")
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
    atexit._run_exitfuncs()
    if module.__name__ == "__main__":
        vars(module).clear()  # Closes the files that it left open.
