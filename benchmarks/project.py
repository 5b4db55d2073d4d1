"""Projects for `record` to be timed on, built through the command itself."""

import json
import os
import shutil
import sysconfig
import time
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.bench import JOBS, Bench
from benchmarks.corpus import Corpus, write_corpus
from benchmarks.timing import Failure, Sample, progress, run_process

RECORD = Path(sysconfig.get_path("scripts"), "record")
# What the generators write. Anything else in a project's folder was made by `record`.
INPUTS = {"record", "checks", "truth.json", "luria.yaml"}
RARE_WORD = "ergodicity"


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class Folder:
    """A folder of generated inputs, and the `record` command run inside it."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def run(self, *arguments: str | Path, expect: str = "") -> Sample:
        # Statuses are drawn at random, so lint has errors to find and exits with 1.
        statuses = (0, 1) if arguments[0] == "lint" else (0,)
        return run_process([RECORD, *arguments], self.root, expect=expect, statuses=statuses)

    def ask(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json").output)

    def clear(self) -> None:
        for path in self.root.iterdir():
            if path.name not in INPUTS:
                remove(path)

    def start_afresh(self) -> None:
        self.clear()
        self.run("init")

    def confirm_entries(self, count: int) -> None:
        if (listed := len(self.ask("list"))) != count:
            raise Failure(f"the record lists {listed} entries, not {count}")

    def review(self, count: int, *codes: str) -> list[str]:
        """Review, confirm that `count` checks ran and passed, and return the ids of the runs."""
        runs = self.ask("review", *codes, "--jobs", str(JOBS))["runs"]
        passed = [str(run["id"]) for run in runs if run["outcome"] == "passed"]
        if len(passed) != count:
            raise Failure(f"{len(passed)} checks passed, not {count}")
        return passed

    def edit_one_file(self) -> None:
        with (self.root / "record/literature.d/LIT-001.md").open("a") as file:
            file.write(f"\nRead again at {time.time_ns()}.\n")


class Project(Folder):
    """A corpus with checks, imported and reviewed, which is built when it is first used.

    It also holds a chain of three entries that is the same at every size, so that a command
    about one entry has the same work to do in each.
    """

    def __init__(
        self, bench: Bench, entries: int, *, check_limit: int | None = None, nights: int = 1
    ) -> None:
        self.name = f"{entries}-entries-{check_limit or 'all'}-checks-{nights}-nights"
        super().__init__(bench.work / "projects" / self.name)
        self.bench, self.entries, self.check_limit = bench, entries, check_limit
        self.nights = nights
        self.saved = bench.work / "saved" / self.name
        self._failure: Failure | None = None

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Codes, runs and counts that commands need. Asking for them builds the project."""
        if self._failure:
            raise self._failure
        facts_file = self.saved / "facts.json"
        if self.bench.reuse and facts_file.exists():
            self.restore()
        else:
            self.bench.empty_folder(f"saved/{self.name}")
            try:
                facts = self._build()
            except Failure as failure:
                self._failure = Failure(f"the project could not be built: {failure}")
                raise self._failure from None
            shutil.copytree(self.root, self.saved / "files", ignore=self._inputs)
            facts_file.write_text(json.dumps(facts))
            os.sync()  # Or the first commits to be timed would wait for these writes.
        return dict(json.loads(facts_file.read_text()))

    def ready(self) -> "Project":
        _ = self.facts
        return self

    def restore(self) -> None:
        """Undo all that was done since the project was built."""
        self.clear()
        shutil.copytree(self.saved / "files", self.root, dirs_exist_ok=True)
        os.sync()

    def restore_if_built(self) -> None:
        if "facts" in vars(self):
            self.restore()

    def _inputs(self, folder: str, _: list[str]) -> set[str]:
        return INPUTS if Path(folder) == self.root else set()

    def _build(self) -> dict[str, Any]:
        progress(f"{self.name}: writing and importing")
        self.bench.empty_folder(f"projects/{self.name}")
        corpus = write_corpus(self.root, self.entries, checks=True, check_limit=self.check_limit)
        self.start_afresh()
        self.run("import", "record")
        self.confirm_entries(len(corpus.statuses))

        def add(*arguments: str) -> str:
            return str(self.ask("add", *arguments)["code"])

        check = corpus.live_checks[0]
        theory = add("theory", f"The urn has {RARE_WORD}", "--check", check)
        claim = add("claim", "Draws forget the start", "--link", f"grounds:{theory}")
        conclusion = add("claim", "One long run is enough", "--link", f"rests_on:{claim}")
        (run,), (other_run,) = self.review(1, theory), self.review(1, theory)

        store_bytes = []
        for night in range(1, self.nights + 1):
            progress(f"{self.name}: review {night} of {self.nights}")
            self.review(len(corpus.live_checks))
            store_bytes.append((self.root / "record.db").stat().st_size)
        return {
            "theory": theory,
            "claim": claim,
            "conclusion": conclusion,
            "typical_claim": _typical(corpus, "CLAIM", upward=False),
            "typical_theory": _typical(corpus, "THEORY", upward=True),
            "check": check,
            "run": run,
            "other_run": other_run,
            "checks": len(corpus.live_checks),
            "store_bytes": store_bytes,
        }


def _typical(corpus: Corpus, kind: str, *, upward: bool) -> str:
    """The entry with the median number of premises beneath it, or of dependants above it.

    Entries with none are left out, since they would flatter `why` and `impact`.
    """
    steps = defaultdict(set)
    for source, link_type, target in corpus.links:
        if link_type in ("rests_on", "grounds", "uses", "presupposes"):
            steps[target if upward else source].add(source if upward else target)

    def reach(code: str) -> int:
        found, edge = set[str](), {code}
        while edge := {far for near in edge for far in steps.get(near, ())} - found:
            found |= edge
        return len(found)

    ranked = sorted((code for code in steps if code.startswith(kind)), key=reach)
    return ranked[len(ranked) // 2]
