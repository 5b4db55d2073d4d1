"""A step that is run again gives what a first run would, and never harms what it cannot remake."""

import shutil
import subprocess
import sys
import time

import pytest
from conftest import RECORD

BUILD = """
    import sqlite3
    from model import gain
    with sqlite3.connect("results.db") as db:
        db.execute("CREATE TABLE IF NOT EXISTS t (x)")
        db.execute("INSERT INTO t VALUES (?)", [gain])
"""
SCALE = """
    import sqlite3
    with sqlite3.connect("results.db") as db:
        db.execute("UPDATE t SET x = x * {}")
"""
ROWS = """
    import sqlite3
    print(rows := sqlite3.connect("results.db").execute("SELECT x FROM t").fetchall())
    assert rows
"""
CLEAN = """
    x = int(open("raw.txt").read())
    open("raw.txt", "w").write(str(2 * x))
    open("note.txt", "w").write("done")
"""
COUNT = """
    import glob
    print(len(parts := [open(name).read() for name in glob.glob("out/*.txt")]))
    assert parts
"""
WRITE = "from model import gain\nopen('out.txt', 'w').write(str(gain))"
READ = "assert open('out.txt').read() == '1'"
GOLDEN = """
    import os
    from model import gain
    if not os.path.exists("{0}"):
        open("{0}", "w").write(str(gain))
    assert open("{0}").read() == str(gain)
"""


def gain(project, value):
    project.write("model.py", f"gain = {value}\n")


def text(project, name):
    return (project.root / name).read_text()


def output_of_review(project):
    review = project.api.review()
    assert review.ok, (review.warnings, review.trouble)
    return project.api.run(review.runs[-1].id).output.strip()


def test_a_step_that_changes_someones_file_in_place_is_never_repeated(project):
    project.write("raw.txt", "3")
    project.write("clean.py", CLEAN)
    project.run("make", "clean.py")
    project.theory("assert open('raw.txt').read() == '6' and open('note.txt').read()", "check.py")
    for _ in range(2):
        review = project.api.review()
        assert review.ok and not review.made
    project.write("clean.py", text(project, "clean.py") + "\nprint()")
    review = project.api.review()
    assert not review.made and "in place" in review.warnings[0]
    assert (text(project, "raw.txt"), project.state()) == ("6", "stale")


def test_steps_that_share_a_database_start_again_from_the_first(project):
    gain(project, 1)
    project.write("build.py", BUILD)
    project.write("scale.py", SCALE.format(10))
    project.run("make", "build.py")
    project.run("make", "scale.py")
    project.theory(ROWS, "check.py")
    assert output_of_review(project) == "[(10,)]"
    gain(project, 2)
    assert output_of_review(project) == "[(20,)]"
    project.write("scale.py", SCALE.format(100))
    assert output_of_review(project) == "[(200,)]"
    gain(project, 3)
    project.run("make", "build.py")
    assert output_of_review(project) == "[(300,)]"
    assert not project.api.review().made


def test_appended_rows_are_never_mixed_with_those_of_an_older_model(project):
    gain(project, 1)
    project.write("run.log", "begun by hand\n")
    source = "import sys\nfrom model import gain\nopen('run.log', 'a').write('.')\n"
    project.write("sweep.py", source + "open('rows.txt', 'a').write(f'{gain * int(sys.argv[1])} ')")
    project.run("make", "sweep.py", "--", 1)
    project.run("make", "sweep.py", "--", 2)
    project.theory("print(rows := open('rows.txt').read())\nassert rows", "check.py")
    assert output_of_review(project) == "1 2"
    gain(project, 5)
    assert output_of_review(project) == "5 10"
    assert text(project, "run.log") == "begun by hand\n...."
    assert not project.api.review().made


def test_a_file_that_a_step_no_longer_writes_is_set_aside(project):
    gain(project, 3)
    project.write("out/.keep", "")
    project.write(
        "parts.py",
        "from model import gain\nfor n in range(gain): open(f'out/{n}.txt', 'w').write('x')",
    )
    project.run("make", "parts.py")
    project.theory(COUNT, "check.py")
    assert output_of_review(project) == "3"
    gain(project, 2)
    assert output_of_review(project) == "2"
    assert [old.name for old in project.root.glob(".record/replaced/*/out/*")] == ["2.txt"]


def test_a_review_does_not_remake_a_file_under_another_variable(project, monkeypatch):
    project.write("sim.py", "import os\nopen('out.txt', 'w').write(os.environ.get('SIZE', '0'))")
    monkeypatch.setenv("SIZE", "1")
    project.api.make("sim.py")
    project.theory(READ, "check.py")
    monkeypatch.delenv("SIZE")
    review = project.api.review()
    assert "another value of $SIZE" in review.warnings[0]
    assert (text(project, "out.txt"), project.state()) == ("1", "stale")


def test_running_a_step_by_hand_does_not_cut_its_file_loose(project):
    gain(project, 0)
    project.write("sim.py", WRITE)
    project.run("make", "sim.py")
    project.write("out.txt", "1")
    project.theory(READ, "check.py")
    assert project.api.review().ok
    gain(project, 2)
    assert project.state() == "stale"
    project.api.confirm_file("out.txt", reason="Made on the cluster from this model")
    assert project.state() == "passed"
    gain(project, 3)
    assert not project.api.review().made and text(project, "out.txt") == "1"


def test_a_renamed_step_says_how_to_go_on(project):
    gain(project, 1)
    project.write("sim.py", WRITE)
    project.run("make", "sim.py")
    project.theory(READ, "check.py")
    (project.root / "sim.py").rename(project.root / "simulate.py")
    assert "Run `record make` on what took its place" in project.api.review().warnings[0]
    project.run("make", "simulate.py")
    assert project.state() == "passed"


@pytest.mark.parametrize("name", ["golden.txt", "tracked.txt"])
def test_a_baseline_is_not_taken_for_a_cache(project, name):
    gain(project, 1)
    project.theory(GOLDEN.format(name), "check.py")
    assert project.api.review().ok
    if name == "tracked.txt":
        subprocess.run("git init -q && git add .", shell=True, cwd=project.root, check=True)
    gain(project, 2)
    project.api.review()
    assert (text(project, name), project.state()) == ("1", "failed")


@pytest.mark.parametrize(
    "fetch",
    [
        "shutil.move('inbox.txt', 'out.txt')",
        "shutil.copy('inbox.txt', 'out.txt'), os.remove('inbox.txt')",
    ],
)
def test_data_that_cannot_be_fetched_twice_stays_where_it_is(project, fetch):
    project.write("inbox.txt", "1")
    source = f"import os, shutil\nif not os.path.exists('out.txt'): {fetch}\n{READ}"
    project.theory(source, "check.py")
    project.api.review()
    assert project.api.review().ok
    project.write("check.py", source + "\nprint()")
    project.api.review()
    assert text(project, "out.txt") == "1"


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_a_source_that_make_only_looks_at_is_an_input(project):
    project.write("in.txt", "1")
    project.write("out.txt", "1")
    project.write("Makefile", "out.txt: in.txt\n\tcp in.txt out.txt\n")
    project.theory(f"import subprocess\nsubprocess.run(['make'], check=True)\n{READ}", "check.py")
    assert project.api.review().ok
    project.write("in.txt", "2")
    assert project.state() == "stale"


def test_a_lucky_seed_in_a_step_does_not_clear_a_failure(project):
    project.write("sim.py", "import os\nopen('draw.txt', 'w').write(os.environ['RECORD_SEED'])")
    project.write("copy_draw.py", "open('out.txt', 'w').write(open('draw.txt').read())")
    project.run("make", "sim.py", "--seed", 2)
    project.run("make", "copy_draw.py")
    project.theory(READ, "check.py")
    project.api.review()
    project.run("make", "sim.py", "--seed", 1)
    assert project.api.review(dry_run=True).to_make == ["record make copy_draw.py"]
    assert project.api.review().runs[0].outcome == "passed"
    assert project.state() in ("failed", "flaky")


@pytest.mark.parametrize("store", ["joblib", "by hand"])
def test_a_cache_that_was_filled_outside_record_is_not_trusted(project, store):
    project.write("fit.py", "import model\n\ndef fit():\n    return model.gain\n")
    source = GOLDEN.format("fit_cache.txt").replace("== str(gain)", "== '1'")
    if store == "joblib":
        source = "import fit, joblib\nassert joblib.Memory('memo').cache(fit.fit)() == 1"
    gain(project, 1)
    project.theory(source, "check.py")
    subprocess.run([sys.executable, "-B", "check.py"], cwd=project.root, check=True)
    gain(project, 2)
    project.api.review()
    assert project.state() == "failed"


def test_an_interrupted_step_leaves_the_file_that_it_was_replacing(project):
    project.write("sim.py", "open('out.txt', 'w').write('1')")
    project.run("make", "sim.py")
    project.write("sim.py", "import time\nopen('out.txt', 'w').write('half')\ntime.sleep(60)")
    making = subprocess.Popen([RECORD, "make", "sim.py"], cwd=project.root)
    while not ((project.root / "out.txt").exists() and text(project, "out.txt") == "half"):
        time.sleep(0.02)
    making.terminate()
    making.wait()
    assert text(project, "out.txt") == "1"


def test_the_outdated_file_of_a_detached_check_says_how_to_go_on(project):
    gain(project, 1)
    writer = project.theory(WRITE + "\nassert gain", "write.py")
    project.api.review()
    project.theory(READ, "check.py")
    project.api.review()
    project.api.edit(writer, status="Rejected")
    project.api.detach(writer, "write.py")
    gain(project, 2)
    review = project.api.review()
    assert not review.ok and "record make write.py" in review.warnings[0]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_variable_that_a_compiled_program_asks_for_counts_while_unset(project, monkeypatch):
    project.write("sim.c", '#include <stdlib.h>\nint main() { return getenv("STEPS") != 0; }')
    subprocess.run(["cc", "-o", "sim", "sim.c"], cwd=project.root, check=True)
    project.theory("import subprocess\nassert not subprocess.call('./sim')", "check.py")
    assert project.api.review().ok
    monkeypatch.setenv("STEPS", "2")
    assert project.state() == "stale"


def test_numba_is_given_an_empty_cache_for_each_run(project):
    source = """
        import os
        assert not os.listdir(folder := os.environ["NUMBA_CACHE_DIR"])
        open(folder + "/model.nbi", "w")
    """
    project.theory(source, "check.py")
    assert project.api.review(repeat=2, jobs=1).ok


SAVED = """
    import os
    import numpy as np
    from model import gain
    result = np.array([gain / 3, gain / 7])
    is_new = not os.path.exists("saved.txt")
    if is_new:
        np.savetxt("saved.txt", {}, fmt="%.7f")
    saved = np.loadtxt("saved.txt")
    {}
    print("PASS")
"""


@pytest.mark.parametrize(
    "comparison",
    [
        "assert np.allclose(result, saved)",
        "np.testing.assert_allclose(saved, result, atol=1e-4)",
        "assert abs(saved - result).max() < 1e-3",
        "assert is_new or np.allclose(result, saved)",
        "if not is_new: assert np.allclose(result, saved)",
        "assert str(saved.round(3)) == str(result.round(3))",
    ],
)
def test_a_baseline_with_any_name_leaves_its_entry_in_doubt_once_it_is_made_anew(
    project, comparison
):
    gain(project, 1)
    code = project.theory(SAVED.format("result", comparison), "check.py")
    assert project.api.review().ok
    project.write("model.py", "gain = 1.0 + 1e-6\n")
    project.api.review()
    assert project.api.show(code).standing == "verified"
    gain(project, 2)
    project.api.review()
    entry = project.api.show(code)
    assert entry.standing == "unconfirmed"
    assert "only with saved.txt made anew" in entry.reason.text
    project.api.confirm(code, reason="The gain was meant to change.")
    assert project.api.show(code).standing == "verified"


@pytest.mark.parametrize(
    "comparison",
    [
        "assert np.allclose(saved, [gain / 3, gain / 7], atol=0.01)",
        "assert abs(saved[0] - gain / 3) < 0.01",
        "assert saved.min() > 0",
    ],
)
def test_a_cache_with_any_name_raises_no_doubt_when_a_parameter_changes(project, comparison):
    gain(project, 1)
    code = project.theory(SAVED.format("result + 0.002", comparison), "check.py")
    assert project.api.review().ok
    gain(project, 2)
    assert [run.outcome for run in project.api.review().runs] == ["passed"]
    assert project.api.show(code).standing == "verified"


@pytest.mark.parametrize("edited", ["a", "b"])
def test_a_file_that_two_checks_write_keeps_no_pass_once_either_writes_otherwise(project, edited):
    for name in "ab":
        project.write(f"model_{name}.py", "gain = 1\n")
        project.theory(WRITE.replace("model", f"model_{name}") + "\nassert gain", f"{name}.py")
    assert project.api.review(jobs=1).ok
    reader = project.theory(READ, "read.py")
    assert project.api.review(changed=True, jobs=1).ok
    assert project.standing(reader) == "verified"

    project.write(f"model_{edited}.py", "gain = 2\n")
    project.api.review(changed=True, jobs=1)
    assert text(project, "out.txt") == "2"
    assert project.standing(reader) == "unconfirmed"
    project.api.review(changed=True, jobs=1)
    assert project.standing(reader) == "failing"
