"""Import, lint and the everyday commands on a large record, beside luria, HypGraph and DVC."""

import sys
from collections.abc import Iterator
from functools import cache, partial

from benchmarks import commands, peers
from benchmarks.bench import Bench, Contest, floor, peer
from benchmarks.corpus import Corpus, word, write_corpus
from benchmarks.project import Folder, Project
from benchmarks.tables import Table
from benchmarks.timing import PROGRAMS, Job, Sample, run_process

START_UP = "import typer, rich.console, sqlalchemy"
HELP_START_UP = "import typer, rich.console"
STAT_EACH_FILE = (
    "import os\n"
    "for folder, _, names in os.walk('record'):\n"
    "    for name in names: os.stat(f'{folder}/{name}')"
)
# HypGraph's graph and DVC's pipeline, for a record of 10,000 entries.
HYPGRAPH_CLAIMS = 8607
DVC_STAGES = 200


def run(bench: Bench) -> Iterator[Table]:
    yield bench.compare(f"Importing {bench.entries:,} Markdown entries", *_imports(bench))
    yield bench.compare(
        f"Commands on {bench.entries:,} entries, with a check on each THEORY", *_commands(bench)
    )


def _python(bench: Bench, code: str) -> Sample:
    return run_process([sys.executable, "-c", code], bench.work)


def _imports(bench: Bench) -> list[list[Contest]]:
    folder = Folder(bench.work / "projects/markdown")

    @cache
    def corpus() -> Corpus:
        return write_corpus(bench.empty_folder("projects/markdown"), bench.entries)

    def first_import() -> Sample:
        count = len(corpus().statuses)
        folder.start_afresh()
        sample = folder.run("import", "record")
        folder.confirm_entries(count)
        return sample

    def bare_import() -> Sample:
        database = bench.empty_folder("peers/import-floor") / "floor.db"
        command = [sys.executable, str(PROGRAMS / "import_floor.py"), "record", str(database)]
        return run_process(command, corpus().root, expect=rf"\b{len(corpus().statuses)} entries")

    def luria_export() -> Sample:
        database = bench.empty_folder("peers/luria") / "luria.db"
        expect = rf"\b{len(corpus().statuses)} documents"
        return peers.luria(bench, corpus().root, "export", "--out", database, expect=expect)

    def edit_import_lint() -> Sample:
        if not importing.times:  # That row was left out.
            first_import()
        folder.edit_one_file()
        return folder.run("import", "record").then(folder.run("lint"))

    def luria_lint() -> Sample:
        return peers.luria(bench, corpus().root, "lint", expect="lint clean")

    def bare_edit() -> Sample:
        command = [sys.executable, "-c", f"{START_UP}\n{STAT_EACH_FILE}"]
        return run_process(command, corpus().root).then(_python(bench, START_UP))

    importing = Job("Markdown into SQLite", first_import)
    import_rivals = [
        peer(Job("`luria export`", luria_export, once=True), 5),
        floor(Job("floor: parse, insert, FTS5", bare_import)),
    ]
    edit_rivals = [
        peer(Job("`luria lint`", luria_lint, once=True), 100),
        floor(Job("floor: two start-ups and a stat of each file", bare_edit)),
    ]
    return [
        [Contest(importing, import_rivals, memory_limit=300_000_000)],
        [Contest(Job("Edit one file, then import and lint", edit_import_lint), edit_rivals)],
    ]


def _commands(bench: Bench) -> list[list[Contest]]:
    project = Project(bench, bench.entries)
    claims = HYPGRAPH_CLAIMS * bench.entries // 10_000
    stages = max(1, DVC_STAGES * bench.entries // 10_000)

    def typed(line: str) -> Job:
        return Job(f"`{line}`", lambda: project.ready().run(*line.split()))

    def about(command: str, role: str) -> Job:
        def run() -> Sample:
            code = project.facts[role]
            return project.run(command, code, expect=code)

        return Job(f"`{command}`", run)

    def hypgraph(name: str, *arguments: str, expect: str) -> Job:
        return Job(
            f"HypGraph {name}", partial(peers.hypgraph, bench, claims, *arguments, expect=expect)
        )

    def listed(name: str) -> Job:
        command = next(c for c in commands.ONE_ENTRY if c.line.startswith(name))
        return Job(f"`{name}`", partial(command.through_cli, project))

    def in_empty_folder(command: str) -> Job:
        return Job(f"`{command}`", lambda: Folder(bench.empty_folder("projects/new")).run(command))

    def start_up() -> Job:
        return Job("floor: import typer, rich and SQLAlchemy", partial(_python, bench, START_UP))

    middle = f"CL{claims // 2}"
    why = peer(hypgraph("why", "show", middle, "--why", expect=f"WHY {middle}"))
    impact = peer(hypgraph("impact", "show", middle, "--impact", expect=f"IF {middle} IS WRONG"))
    worklist = peer(hypgraph("worklist", "work", expect=r"Review queue \([1-9]"))
    dvc = peer(Job(f"`dvc repro`, {stages} stages", partial(peers.dvc_idle, bench, stages)))
    near, far = floor(start_up(), 1.5), floor(start_up(), 3)
    help_floor = Job("floor: import typer and rich", partial(_python, bench, HELP_START_UP))
    help_ = Job("`--help`", partial(Folder(bench.work).run, "--help", expect="review"))
    return [
        [
            Contest(typed("report"), [far]),
            Contest(typed("todo"), [far, worklist]),
            Contest(typed("lint"), [far]),
            Contest(typed("review --changed"), [far, dvc]),
            Contest(typed("review --due"), [far]),
        ],
        [
            Contest(about("show", "typical_claim"), [near]),
            Contest(about("why", "typical_claim"), [near, why]),
            Contest(about("impact", "typical_theory"), [near, impact]),
            # About one entry in twelve has this word.
            Contest(typed(f"search {word(1000)}"), [near]),
            Contest(listed("add"), [near]),
            Contest(listed("link"), [near]),
        ],
        [Contest(help_, [floor(help_floor, 2)])],
        [Contest(in_empty_folder("init")), Contest(in_empty_folder("demo"))],
    ]
