"""Decide which environment variables a run depends on."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

# These describe the machine, the terminal or the run, and not the research.
_OF_THE_MACHINE = re.compile(
    r"HOME|PATH|(OLD)?PWD|USER(NAME|PROFILE)?|LOGNAME|SHELL|SHLVL|HOSTNAME|_|TMPDIR|LANG|DISPLAY"
    r"|COLUMNS|(NO|FORCE)_COLOR|(COLOR)?TERM|EDITOR|PAGER|MPLBACKEND|VIRTUAL_ENV|NUMBA_CACHE_DIR"
    r"|(DY)?LD_LIBRARY_PATH|(LC|XDG|SSH|CONDA|RECORD|PYTEST|BASH)_\w*|PYTHON[A-Z]*"
)
# The standard library reads these for itself. They count only if the project's code asks for them.
_USUALLY_THE_MACHINES = ("TEMP", "TMP", "LINES", "LANGUAGE")
_NAME = r"([A-Za-z_]\w*)"
_ASKED_FOR = re.compile(
    rf"""(?:getenv|env::var|environ(?:\.get)?|\bENV)\s*[(\[{{,]\s*["']?{_NAME}"""
    rf"|process\.env\.{_NAME}",
    re.ASCII | re.IGNORECASE,
)
_EXPANDED = re.compile(rf"\$[{{(]?{_NAME}", re.ASCII)
_CONSTANT = re.compile(r"(?<=\0)[A-Z][A-Z0-9_]{2,}(?=\0)")
_MOST_CONSTANTS = 200
"""A program with more has a library linked in, and only the variables that are set count."""
_WORD = re.compile(r"\w+", re.ASCII)
_QUOTED = re.compile(r"""["']([A-Z][A-Z0-9_]+)["']""")
_PREFIX = re.compile(
    r"""["']([A-Z][A-Z0-9_]*_)["']|environ\b.{0,200}?startswith\(\(?["']([A-Z][A-Z0-9_]*)["']""",
    re.DOTALL,
)


def depended_on(
    read: Iterable[str],
    perhaps: Collection[str],
    sources: Iterable[str],
    programs: Collection[str] | None,
    environment: Mapping[str, str],
    *,
    was_scanned: bool,
) -> set[str]:
    """The variables that are a run's inputs, whether or not they were set.

    The project's Python code `read` some itself. Those that a library read, or that were copied
    with all the rest, `perhaps` matter: they do if the `sources` name them. If the run started
    other programs, any that its sources or its own `programs` name may have been read unseen.
    Code that goes through them all may pick some by a prefix, which is then given as "PREFIX*".
    """
    names = set(read)
    perhaps = set(perhaps).difference(_USUALLY_THE_MACHINES)
    perhaps = [name for name in perhaps if not _OF_THE_MACHINE.fullmatch(name)]
    if perhaps or was_scanned or programs is not None:
        text = "\n".join(sources)
        # Settings classes match a variable to a field in any letter case.
        words = set(_WORD.findall(text))
        names.update(name for name in perhaps if name in words or name.lower() in words)
        if was_scanned:
            names.update(f"{whole or start}*" for whole, start in _PREFIX.findall(text))
        if programs is not None:
            scripts = [program for program in programs if "\0" not in program]
            text = "\n".join([text, *scripts])
            names.update(name for found in _ASKED_FOR.findall(text) for name in found if name)
            names.update(n for n in _EXPANDED.findall(text) if n.isupper() or n in environment)
            names.update(name for name in _QUOTED.findall(text) if name in environment)
            compiled = "\n".join(program for program in programs if "\0" in program)
            names.update(set(_WORD.findall(compiled)).intersection(environment))
            constants = set(_CONSTANT.findall(compiled)) if "getenv" in compiled else set()
            names.update(constants if len(constants) <= _MOST_CONSTANTS else ())
    return {name for name in names if not _OF_THE_MACHINE.fullmatch(name.rstrip("*"))}
