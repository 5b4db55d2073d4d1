"""Watch what a process reads, so that a check has nothing to declare."""

from __future__ import annotations

import builtins
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from record.checkside import fingerprint as fp
from record.checkside import libraries

VARIABLE = "RECORD_WATCH"

# Settings of the machine, which differ between colleagues and are nobody's research data.
_SYSTEM = (
    *("/proc/", "/sys/", "/usr/lib/", "/usr/lib64/", "/usr/share/fonts/", "/usr/share/locale/"),
    *("/usr/share/zoneinfo/", "/etc/ssl/", "/etc/fonts/", "/etc/localtime/", "/etc/mime.types/"),
    *("/etc/os-release/", "/dev/fd/", os.path.expanduser("~/.cache/matplotlib/")),
)


class Watcher:
    """Appends an event to the run's log for each input, the first time that it is seen."""

    def __init__(self, root: str, tree: str, spool: str, keep: int, mirror: str = "") -> None:
        self._root, self._tree, self._spool, self._keep = root, tree, spool, keep
        self._mirror = mirror
        self._ignored = (*_SYSTEM, spool + "/", root + "/.record/", root + "/record.db/")
        self._log = os.open(spool + "/events", os.O_WRONLY | os.O_APPEND)
        self._seen: set[tuple[str, str]] = set()
        self._outputs: set[str] = set()
        self._thread = threading.local()
        self._modules = set(sys.modules)

    def emit(self, *event: object) -> None:
        os.write(self._log, json.dumps(event).encode() + b"\n")

    def install(self) -> None:
        handlers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "compile": self._compiled,
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "os.mkdir": self._made,
            "os.rename": lambda source, target, *_: self._moved(source, target),
            "sqlite3.connect": self._connected,
            "ctypes.dlopen": lambda name: self._launched(name, ()),
            "os.system": lambda command: self._launched(None, [command]),
            "os.posix_spawn": self._launched,
            "subprocess.Popen": self._launched,
        }

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                self._quietly(handlers[event], *arguments)

        sys.addaudithook(hook)
        self._patch_loader()
        self._patch_import()
        self._patch_stat()

    def source(self, path: str) -> bytes:
        """Read a source file once, so that what runs and what is stored are the same bytes."""
        with self._busy():
            try:
                with open(self._mirrored(path), "rb") as file:
                    content = file.read()
            except OSError:
                self._note("source", path)
                raise
            self._note_source(path, content)
        return content

    def declare(self, path: str, kind: str = "data") -> str:
        """Record and keep a file, or every file in a folder, that native code will read."""
        with self._busy():
            self._declare(self._mirrored(path), kind, set())
            found = os.path.abspath(self._mirrored(path))
            if not os.path.exists(found):
                raise FileNotFoundError(f"the declared input {path} does not exist")
        return found

    def note(self, kind: str, path: str) -> None:
        self._quietly(self._note, kind, path)

    def finish(self) -> None:
        """Report the libraries, and the compiled modules, which no loader of ours has read."""
        names, files = libraries.loaded(sys.modules.keys() - self._modules)
        for path in files:
            if not path.endswith(".py"):
                self.note("data", path)
        if names:
            self.emit("libraries", sorted(names))

    @contextmanager
    def _busy(self) -> Iterator[None]:
        before, self._thread.busy = getattr(self._thread, "busy", False), True
        try:
            yield
        finally:
            self._thread.busy = before

    def _quietly(self, action: Callable[..., None], *arguments: Any) -> None:
        """Run `action` without watching its own reads."""
        if not getattr(self._thread, "busy", False):
            self._thread.busy = True
            try:
                action(*arguments)
            finally:
                self._thread.busy = False

    def _mirrored(self, path: str) -> str:
        """In a replay, an absolute path leads to the stored copy."""
        copy = self._mirror + path
        return copy if self._mirror and os.path.isabs(path) and os.path.exists(copy) else path

    def _name(self, kind: str, given: Any) -> tuple[str, str] | None:
        """The recorded and the full name of an input; None if it is no input, or not new."""
        if not isinstance(given, (str, bytes, os.PathLike)):
            return None
        given = os.fsdecode(given)
        if "\0" in given:
            return None
        # Through a symbolic link, `..` does not cancel the name before it.
        path = os.path.realpath(given) if ".." in given else os.path.abspath(given)
        if (kind, path) in self._seen or libraries.is_library(path):
            return None
        self._seen.add((kind, path))
        if (path + "/").startswith(self._ignored) or "/__pycache__" in path:
            return None
        above = path
        while self._outputs and above != "/" and kind != "source":
            if above in self._outputs:
                return None
            above = os.path.dirname(above)
        if path.startswith(self._root + "/"):
            return path[len(self._root) + 1 :], path
        if (path + "/").startswith(self._tree + "/") or ".." in given:
            return os.path.relpath(path, self._root), path
        return path[len(self._mirror) :] if path.startswith(self._mirror) else path, path

    def _note(self, kind: str, given: Any, role: str = "read") -> None:
        named = self._name(kind if role == "read" else f"{kind} {role}", given)
        if named is None:
            return
        name, path = named
        signature, content = fp.signature(path), None
        if kind in ("data", "source") and signature != fp.ABSENT and not os.path.isfile(path):
            return
        try:
            if kind in ("folder", "siblings"):
                content = fp.listing(kind, path)
            elif role == "declared" and (kind == "source" or os.path.getsize(path) <= self._keep):
                with open(path, "rb") as file:
                    content = file.read()
        except OSError:
            pass  # The fingerprint below says what is wrong with it.
        if content is None:
            value, kept = fp.fingerprint(kind, path), None
        else:
            kept = self._spooled(content)
            value = fp.source_digest(content) if kind == "source" else kept
        self.emit("input", kind, name, value, kept, role, signature)

    def _note_source(self, path: str, content: bytes) -> None:
        value = fp.source_digest(content)
        self._seen.add(("source", os.path.abspath(path)))
        named = self._name(f"source {value}", path)
        if named:
            self.emit("input", "source", named[0], value, self._spooled(content), "ran", "")

    def _spooled(self, content: bytes) -> str:
        name = fp.digest(content)
        path = f"{self._spool}/{name}"
        if not os.path.exists(path):
            draft = f"{path}.{os.getpid()}.{threading.get_ident()}"
            with open(draft, "wb") as file:
                file.write(content)
            os.replace(draft, path)
        return name

    def _declare(self, path: str, kind: str, visited: set[str]) -> None:
        if not os.path.isdir(path):
            self._note(kind, path, "declared")
        elif os.path.realpath(path) not in visited:
            visited.add(os.path.realpath(path))
            self._note("folder", path)
            for name in os.fsdecode(fp.listing("folder", path)).splitlines():
                self._declare(os.path.join(path, name), kind, visited)

    def _opened(self, path: Any, mode: str | None, flags: int) -> None:
        reads = flags & os.O_ACCMODE != os.O_WRONLY and not flags & (os.O_TRUNC | os.O_EXCL)
        if reads:
            self._note("data", path)
        elif flags & (os.O_TRUNC | os.O_EXCL):
            self._wrote(path)
        elif flags & os.O_CREAT:
            self._made(path)

    def _made(self, path: Any, *_: object) -> None:
        if not isinstance(path, int) and not os.path.lexists(path):
            self._wrote(path)

    def _moved(self, source: Any, target: Any) -> None:
        self._note("data", source)
        self._wrote(target)

    def _wrote(self, path: Any) -> None:
        named = self._name("output", path)
        if named and not os.path.isdir(named[1]):
            self._outputs.add(named[1])
            self.emit("output", named[0])

    def _compiled(self, content: object, path: object) -> None:
        if isinstance(content, bytes) and isinstance(path, str) and not path.startswith("<"):
            seen = ("source", os.path.abspath(path)) in self._seen
            if not seen and not libraries.is_library(path) and os.path.isfile(path):
                self._note("source", path, "declared")

    def _listed(self, path: Any) -> None:
        # The import system lists every folder on the path, and so do searches for plug-ins.
        caller = sys._getframe(3).f_globals.get("__name__", "")
        if not caller.lstrip("_").startswith(("importlib", "frozen_importlib", "pkg_resources")):
            self._note("folder", "." if path is None else path)

    def _connected(self, database: Any) -> None:
        path = os.fsdecode(database)
        if path.startswith("file:"):
            from urllib.parse import unquote, urlsplit

            path = unquote(urlsplit(path).path)
        if os.path.isfile(path):
            self._note("data", path)
            if os.path.isfile(path + "-wal"):
                self._note("data", path + "-wal", "named")
        elif path not in ("", ":memory:"):
            self._wrote(path)

    def _launched(self, program: Any, arguments: Any, folder: Any = None, *_: object) -> None:
        """Another program's reads are invisible, but files that its command names are not."""
        if isinstance(arguments, (str, bytes, os.PathLike)):
            arguments = [arguments]
        start = os.fsdecode(folder) if isinstance(folder, (str, bytes, os.PathLike)) else ""
        for argument in filter(None, [program, *arguments]):
            text = os.fsdecode(argument)
            for word in {text, *(word.strip("'\"<;").rpartition("=")[2] for word in text.split())}:
                path = os.path.join(start, word)
                is_tool = word.startswith("/") and os.access(word, os.X_OK)
                ours = word.startswith(self._tree + "/") and "/bin/python" not in word
                if (ours or not is_tool) and os.path.isfile(path):
                    self._note("data", path, "named")

    def _patch_loader(self) -> None:
        """Compile project modules from their source, whatever bytecode lies beside them."""
        cached = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if libraries.is_library(loader.path):
                return cached(loader, name)
            content = self.source(loader.path)
            return compile(content, loader.path, "exec", dont_inherit=True, optimize=0)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]

    def _patch_import(self) -> None:
        """Note where a new file would take the place of a module that project code imports."""
        plain = builtins.__import__
        known = set(getattr(sys, "stdlib_module_names", ())) | {"record", "numpy", "__future__"}

        def watched(name: str, globals: Any = None, *rest: Any, **options: Any) -> Any:
            top = name.partition(".")[0]
            relative = rest[2] if len(rest) > 2 else options.get("level", 0)
            if top not in known and not relative and globals:
                importer = globals.get("__file__")
                if isinstance(importer, str) and not libraries.is_library(importer):
                    known.add(top)
                    self._quietly(self._note_rivals, top)
            return plain(name, globals, *rest, **options)

        builtins.__import__ = watched

    def _note_rivals(self, module: str) -> None:
        for folder in sys.path:
            if (os.path.abspath(folder) + "/").startswith(self._root + "/"):
                for name in (f"{module}/__init__.py", f"{module}.py"):
                    path = os.path.join(folder, name)
                    if os.path.exists(path):
                        return
                    self._note("presence", path)

    def _patch_stat(self) -> None:
        """`exists` raises no audit event, yet a check may branch on it."""
        plain = os.stat

        def stat(path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> Any:
            if dir_fd is None and isinstance(path, (str, os.PathLike)):
                self._quietly(self._probed, os.fsdecode(path))
            return plain(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)

        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            supported.add(stat)
        os.stat = stat

    def _probed(self, path: str) -> None:
        if "<" not in path and os.path.abspath(path).startswith(self._root + "/"):
            self._note("presence", path)
