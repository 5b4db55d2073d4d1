"""An environment variable that a check reads is an input, and one that it does not is not."""

import pytest
from batch import Batch

READS = {
    "item": ("check.py", "import os; assert os.environ['TOL']"),
    "default": ("check.py", "import os; assert os.getenv('TOL', '1')"),
    "computed": ("check.py", "import os; assert os.environ.get('T' + 'OL'.strip())"),
    "copied": ("check.py", "import os; assert dict(os.environ)['TOL']"),
    "expanded": ("check.py", "import os; assert os.path.expandvars('$TOL')"),
    "through_shell": ("check.py", "import os; assert not os.system('test $TOL')"),
    "shell": ("check.sh", 'test "${TOL:-1}" && echo PASS'),
}
IGNORES = {
    "machine": ("check.py", "import os; assert os.environ['PATH'] and os.path.expanduser('~')"),
    "passes_on": (
        "check.py",
        "import os, subprocess; assert not subprocess.call('true', env={**os.environ})",
    ),
    "sets_first": (
        "check.py",
        "import os; os.environ['T' + 'OL'] = '1'; assert os.environ['T' + 'OL']",
    ),
    "other_shell": ("check.sh", "for i in 1; do echo PASS $i $HOME; done"),
}


def test_a_variable_counts_if_and_only_if_it_is_read(tmp_path, monkeypatch):
    batch = Batch(tmp_path)
    for name, (file, source) in (READS | IGNORES).items():
        batch.script(name, source, file=file)
    batch.script("fixed", "import os; assert os.environ['TOL'] == '7'", env={"TOL": "7"})
    monkeypatch.setenv("TOL", "0.512345")
    assert batch.review().ok
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OTHER", "1")
    monkeypatch.delenv("TOL")
    details = {name: batch.check(name).detail for name in batch.codes}
    stale = dict.fromkeys(READS, "the variable TOL is no longer set")
    assert details == dict.fromkeys(batch.codes, "") | stale
    assert not batch.api.texts_holding("0.512345")


def test_a_temperature_is_not_taken_for_a_temporary_folder(tmp_path, monkeypatch):
    batch = Batch(tmp_path)
    batch.script("hot", "import os; assert float(os.environ['TEMP']) > 100")
    monkeypatch.setenv("TEMP", "300")
    assert batch.review().ok
    monkeypatch.setenv("TEMP", "4")
    assert batch.check("hot").detail == "the variable TEMP changed"


@pytest.mark.parametrize("name", ["default", "shell"])
def test_setting_a_variable_that_was_looked_for_in_vain_makes_it_stale(tmp_path, monkeypatch, name):
    batch = Batch(tmp_path)
    batch.script(name, READS[name][1], file=READS[name][0])
    assert batch.review().ok
    monkeypatch.setenv("TOL", "5")
    assert batch.check(name).detail == "the variable TOL is now set"


SCANS = {
    "items": "import os; assert [k for k, v in os.environ.items() if k.startswith('SIM')] != [0]",
    "copy": "import os; P = 'SIM_'; assert {k: 1 for k in dict(os.environ) if k[:4] == P} != 0",
}


def test_a_check_that_scans_for_a_prefix_depends_on_every_variable_with_it(tmp_path, monkeypatch):
    batch = Batch(tmp_path)
    for name, source in SCANS.items():
        batch.script(name, source)
    batch.script("fixed", SCANS["items"], env={"SIM_FIXED": "1"})
    batch.script("no_scan", "assert 'SIM_RATE'.startswith('SIM_')")
    for value in ("1", "2"):
        assert batch.review().ok
        monkeypatch.setenv("UNRELATED", value)
        assert {batch.check(name).state for name in batch.codes} == {"passed"}
        monkeypatch.setenv("SIM_RATE", value)
        stale = {name for name in batch.codes if batch.check(name).state == "stale"}
        assert stale == {*SCANS, "fixed"}
