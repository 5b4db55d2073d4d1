"""Report what only Python knows: the sources that it compiles, its imports and its variables."""

from __future__ import annotations

import builtins
import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from importlib.machinery import FileFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from record.worker import fingerprint as fp
from record.worker import libraries, quiet
from record.worker.watch import frames, seccomp
from record.worker.watch.access_log import VARIABLE, AccessLog
from record.worker.watch.places import is_within

BOOT = os.path.join(os.path.dirname(os.path.abspath(libraries.__file__)), "boot")

_UNRIVALLED = frozenset({*getattr(sys, "stdlib_module_names", ()), "record", "numpy", "__future__"})

Handlers = dict[str, Callable[..., None]]


def install(log: AccessLog) -> None:
    """Hook this process. Its files are watched from here too, unless the kernel does that."""
    log.kernel_watches = seccomp.say(log.spool, seccomp.HELLO)
    hooks = _CodeHooks(log)
    handlers = hooks.install()
    if log.kernel_watches:
        hooks.hide_import_system()
        handlers.update(dict.fromkeys(("os.listdir", "os.scandir"), hooks.listing))
    else:
        from record.worker.watch.python_files import FileHooks

        handlers.update(FileHooks(log, hooks.opening).install())
    quietly = log.quietly

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in handlers:
            quietly(handlers[event], *arguments)

    sys.addaudithook(hook)


class _CodeHooks:
    def __init__(self, log: AccessLog) -> None:
        self._log = log
        self._imported: set[str] = set()

    def install(self) -> Handlers:
        self._patch_loader()
        self._patch_import()
        self._patch_environment()
        self._patch_popen()
        return {"open": self.opening, "compile": self._compiled}

    def opening(self, path: Any, mode: str | None, flags: int) -> None:
        name = str(path)
        is_read = not flags & (os.O_WRONLY | os.O_TRUNC)
        if name.endswith(".py") and is_read and frames.is_own(frames.caller(["pathlib"])):
            self._log.note(fp.DATA, path, "text")

    def listing(self, path: Any) -> None:
        if isinstance(path, str) and frames.is_import_system():
            seccomp.say(self._log.spool, seccomp.SKIP_LISTING)

    def hide_import_system(self) -> None:
        """Its listings and probes are many, and `_note_rivals` says just which of them matter."""
        machinery: Any = sys.modules["_frozen_importlib_external"]
        stand_in = ModuleType("posix")
        vars(stand_in).update(vars(machinery._os))
        vars(stand_in)["stat"] = lambda path: quiet.stat(os.path.abspath(path))
        vars(stand_in)["listdir"] = lambda path: quiet.listdir(os.path.abspath(path))
        machinery._os = stand_in

    def _compiled(self, content: object, path: object) -> None:
        if isinstance(content, bytes) and isinstance(path, str) and not path.startswith("<"):
            self._log.compiled(path)

    def _patch_loader(self) -> None:
        """Compile project modules from their source, whatever bytecode lies beside them."""
        cached = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            path = os.fspath(loader.path)
            if libraries.is_library(path):
                return cached(loader, name)
            return self._log.code(path)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]

    def _patch_import(self) -> None:
        """Note where a new file would change what the project's code imports."""
        statement, by_name, find = (
            builtins.__import__,
            importlib.import_module,
            FileFinder.find_spec,
        )
        quietly = self._log.quietly

        def asked(name: str) -> None:
            top = name.partition(".")[0]
            if top and top not in _UNRIVALLED and top not in self._imported:
                importer = sys._getframe(1).f_back
                if importer and frames.is_own(importer):
                    self._imported.add(top)
                    quietly(self._note_rivals, top, sys.path)
                    if top not in sys.modules:
                        self._log.emit("import", top)

        def __import__(name: str, *rest: Any, **options: Any) -> Any:
            if not (rest[3] if len(rest) > 3 else options.get("level")):
                asked(name)
            return statement(name, *rest, **options)

        def import_module(name: str, package: str | None = None) -> Any:
            asked(name)
            return by_name(name, package)

        def find_spec(finder: FileFinder, name: str, target: Any = None) -> Any:
            spec = find(finder, name, target)
            if "." in name and not (spec and spec.loader):
                quietly(self._note_rivals, name.rpartition(".")[2], [finder.path])
            return spec

        builtins.__import__, importlib.import_module = __import__, import_module
        FileFinder.find_spec = find_spec  # type: ignore[method-assign,assignment]

    def _note_rivals(self, module: str, folders: list[str]) -> None:
        for folder in folders:
            if is_within(os.path.abspath(folder), self._log.tree):
                for name in (f"{module}/__init__.py", f"{module}.py"):
                    path = os.path.join(folder, name)
                    if quiet.exists(os.path.abspath(path)):
                        return
                    self._log.note(fp.PRESENCE, path)

    def _patch_environment(self) -> None:
        """Note each variable that is read before the run has set it, and who reads it."""
        environment: Any = type(os.environ)
        get, put, walk = environment.__getitem__, environment.__setitem__, environment.__iter__
        log = self._log
        settled: set[object] = set()
        walked: dict[int, object] = {}

        def note(name: str | bytes) -> None:
            reader = frames.caller(["os", "collections", "_collections_abc"])
            # A copy of the whole environment reads each variable, and depends on none.
            certain = frames.is_own(reader) and id(name) not in walked
            log.emit_once("variable" if certain else "variable perhaps", os.fsdecode(name))

        def __getitem__(self: Any, name: Any) -> Any:
            if isinstance(name, (str, bytes)) and name not in settled:
                log.quietly(note, name)
            return get(self, name)

        def __setitem__(self: Any, name: Any, value: Any) -> None:
            put(self, name, value)
            log.quietly(settled.add, name)

        def __iter__(self: Any) -> Any:
            log.quietly(log.emit_once, "scanned")
            names = list(walk(self))
            walked.update((id(name), name) for name in names)
            return iter(names)

        environment.__getitem__, environment.__setitem__ = __getitem__, __setitem__
        environment.__iter__ = __iter__

    def _patch_popen(self) -> None:
        """A Python that the check starts is watched even if it is given its own environment."""
        plain = subprocess.Popen.__init__

        def __init__(process: Any, *arguments: Any, **options: Any) -> None:
            given = options.get("env")
            environment = dict(os.environ if given is None else given)
            folders = os.fsdecode(environment.get("PYTHONPATH", "")).split(os.pathsep)
            if folders[0] != BOOT or VARIABLE not in environment:
                environment["PYTHONPATH"] = os.pathsep.join(filter(None, [BOOT, *folders]))
                environment[VARIABLE] = json.dumps(self._log.place)
                options["env"] = environment
            plain(process, *arguments, **options)

        subprocess.Popen.__init__ = __init__  # type: ignore[method-assign,assignment]
