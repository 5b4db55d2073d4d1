"""Decide which files are private: those that git ignores, and those outside the project.

A review can read thousands of files, so paths are plain strings here, and each folder is examined
once.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from record.support.git_process import NoAnswer, ask, ask_about, work_tree

# Whatever the ignore files say, these hold credentials and private contents.
_NEVER_SHARED = {".git", ".record", "record.db"}


class Privacy(NamedTuple):
    private: set[str]
    undecided: dict[str, str]
    """The paths that git could not judge, each with what went wrong."""
    real: dict[str, str]
    """Where each path leads."""


def judge(root: Path, paths: Collection[str]) -> Privacy:
    """Judge paths that are absolute or relative to `root`, with a few calls to git for them all."""
    verdict = Privacy(set(), {}, {})
    top = os.path.join(root, "")

    @cache
    def resolve(path: str) -> tuple[str, tuple[str, ...]]:
        """Where a path leads, and the symbolic links in the project that it passes through."""
        folder, name = os.path.split(path)
        if folder == path:
            return path, ()
        above, links = resolve(folder)
        place = os.path.normpath(os.path.join(above, name))
        if os.path.islink(place):
            return os.path.realpath(place), (*links, place) if place.startswith(top) else links
        return place, links

    repository_at = cache(lambda folder: _innermost(root, Path(folder)))
    by_tree: dict[Path, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        real, links = resolve(os.path.join(top, path))
        verdict.real[path] = real
        if not f"{real}/".startswith(top) or _NEVER_SHARED & {*real[len(top) :].split("/")}:
            verdict.private.add(path)
            continue
        for place in (real, *links) if real.startswith(top) else links:
            by_tree[repository_at(os.path.dirname(place))][place].append(path)
    for tree, askers in by_tree.items():
        try:
            ignored = _ignored(root, tree, set(askers))
        except NoAnswer as trouble:
            verdict.undecided.update({p: str(trouble) for each in askers.values() for p in each})
        else:
            verdict.private.update(path for place in ignored for path in askers[place])
    for path in verdict.private:
        verdict.undecided.pop(path, None)
    return verdict


def ignored_now(root: Path) -> tuple[str, ...]:
    """The project's ignored files and folders, each as an absolute path with a slash at its end."""
    command = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    try:
        if tree := _repository_of(root):
            answer = ask(tree, "--literal-pathspecs", *command, "--", str(root))
        else:
            with _as_new_repository() as option:
                answer = ask(root, option, *command)
    except NoAnswer:
        return ()
    names = os.fsdecode(answer).split("\0")[:-1]
    return tuple(f"{(tree or root) / name}/" for name in names)


def ignored_in(tree: Path, names: Collection[str]) -> set[str]:
    """Those of the names that a repository ignores and does not track."""
    matched = _matching(tree, names)
    return matched.difference(ask_about(tree, ["ls-files"], matched))


def _innermost(root: Path, folder: Path) -> Path:
    """The submodule or nested repository that holds a folder of the project, or else `root`."""
    tree = work_tree(folder)
    return tree if tree and tree.is_relative_to(root) else root


def _ignored(root: Path, tree: Path, places: set[str]) -> set[str]:
    """`tree` is the `_innermost` of the places, which are absolute."""
    if tree == root:
        return _ignored_by_project(root, places)
    ignored_around = _ignored(root, _innermost(root, tree.parent), {str(tree), *places})
    if str(tree) in ignored_around:
        return places
    names = _names(tree, places)
    matched = _matching(tree, names) | {name for name in names if names[name] in ignored_around}
    return {names[name] for name in matched.difference(ask_about(tree, ["ls-files"], matched))}


def _ignored_by_project(root: Path, places: set[str]) -> set[str]:
    tree = _repository_of(root)
    names = _names(tree or root, places)
    if tree or not names:
        return {names[name] for name in ignored_in(tree or root, names)}
    with _as_new_repository() as option:
        return {names[name] for name in _matching(root, names, option)}


def _repository_of(root: Path) -> Path | None:
    """The work tree that holds a project, unless it ignores the project as a whole."""
    tree = work_tree(root)
    if tree is None or tree == root:
        return tree
    name = str(root.relative_to(tree))
    return None if _matching(tree, [name]) and not ask_about(tree, ["ls-files"], [name]) else tree


@contextmanager
def _as_new_repository() -> Iterator[str]:
    """An option that has git judge a folder by its own ignore files, as a new repository would."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="record-") as folder:
        # This is the least that git takes for a repository, and quicker than `git init`.
        for part in ("objects", "refs"):
            os.mkdir(f"{folder}/{part}")
        Path(folder, "HEAD").write_text("ref: refs/heads/main\n")
        yield f"--git-dir={folder}"


def _names(tree: Path, places: Collection[str]) -> dict[str, str]:
    """The places by their paths from `tree`."""
    start = len(os.path.join(tree, ""))
    return {place[start:]: place for place in places}


def _matching(tree: Path, names: Collection[str], *options: str) -> set[str]:
    """The names that an ignore pattern matches, whether or not they are tracked."""
    if not names:
        return set()
    # With the index, git would read a name such as `*.csv` as a pattern, and find it tracked.
    command = (*options, "check-ignore", "--no-index", "--verbose", "--non-matching", "-z")
    asked = list(names)
    given = b"".join(os.fsencode(f"./{name}\0") for name in asked)
    # An ignore file that cannot be read gives only a warning.
    answer = ask(tree, *command, "--stdin", given=given, succeeds=(0, 1), strict=True)
    # Each name gets four fields: the ignore file, the line, the pattern and the name.
    patterns = answer.split(b"\0")[2::4]
    if len(patterns) != len(asked):
        raise NoAnswer("git did not say which files it ignores")
    pairs = zip(asked, patterns, strict=True)
    return {name for name, pattern in pairs if pattern and not pattern.startswith(b"!")}
