"""Start a worker process and exchange jobs with it."""

import json
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from record.errors import RecordError
from record.support.interpreter import command

if TYPE_CHECKING:
    from record.runner.result import Finished
    from record.worker.job import Job


class WorkerClient:
    """Starts at once, in the background, and then runs one job at a time."""

    def __init__(self, python: str, root: str) -> None:
        arguments, environment = command(
            python, "from record.worker.supervisor import main; main()"
        )
        self._python = python
        self._greeting: dict[str, Any] = {}
        self._contents: dict[str, bytes] = {}
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                arguments,
                env=environment,
                cwd=root,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,
            )
        except OSError as error:
            raise self._cannot_start(error.strerror or str(error)) from None
        assert self._process.stdin and self._process.stdout
        self._to, self._from = self._process.stdin, self._process.stdout

    def run(self, job: "Job") -> "Finished":
        from record.runner.result import Finished, Installation, Result

        self._greet()
        began = time.time()
        with suppress(BrokenPipeError):
            self._to.write(json.dumps(job._asdict()).encode() + b"\n")
            self._to.flush()
        try:
            result = Result(**json.loads(self._from.readline()))
            contents = {name: self._content(name) for *_, name in result.inputs if name}
        except (ValueError, TypeError, OSError):
            self.close()
            reason = "it killed or confused the process that supervised it"
            result = Result(
                outcome="error", reason=reason, began=began, duration=time.time() - began
            )
            contents = {}
        installation = Installation(*(self._greeting[key] for key in Installation._fields))
        return Finished(
            job,
            result,
            contents,
            self._greeting["host"],
            self._greeting["platform"],
            False,
            installation,
        )

    def is_open(self) -> bool:
        return not self._to.closed

    def interrupt(self) -> None:
        """Have the worker end its check and leave. Safe to call from another thread."""
        with suppress(OSError):
            self._to.close()

    def close(self) -> None:
        self.interrupt()
        try:
            self._process.wait(3)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._from.close()
        self._errors.close()
        if self._greeting and self._process.returncode:  # It was killed, and could not tidy up.
            shutil.rmtree(self._greeting["spool"], ignore_errors=True)

    def _greet(self) -> None:
        while not self._greeting:
            line = self._from.readline()
            if not line:
                self._errors.seek(0)
                said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise self._cannot_start(said or "it left at once")
            if b'{"spool"' in line:  # A site's start-up code may print before the worker does.
                self._greeting = json.loads(line[line.index(b'{"spool"') :])

    def _content(self, name: str) -> bytes:
        content = self._contents.get(name)
        if content is None:
            content = Path(self._greeting["spool"], name).read_bytes()
            if len(content) < 1 << 16:
                self._contents[name] = content
        return content

    def _cannot_start(self, cause: str) -> RecordError:
        return RecordError(
            f"Checks cannot run under {self._python}: {cause}."
            " Set `python` in record.toml to a working Python, 3.9 or later.",
            code="bad-interpreter",
            python=self._python,
        )
