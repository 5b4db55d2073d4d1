"""The many ways in which people write a status, a link, a title or an empty value."""

import subprocess
import sys

import pytest
from exchange import codes, links, mentions, take

from record.errors import BadFiles
from record.markdown import entry_file, front_matter, to_facts
from record.rules.vocabulary import KINDS, LINK_TYPES, Vocabulary


def read(text, name="0002-two.md"):
    return entry_file.read(text.encode(), "ADR-002", KINDS, guessed=True, name=name)


def stated(text):
    return to_facts.stated_by(read(text), Vocabulary(KINDS, LINK_TYPES), KINDS)


@pytest.mark.parametrize(
    "written",
    [
        "| Status | Date |\n|---|---|\n| Rejected | 2020-02-02 |",
        "Date | **Status**\n:-- | :--\n2020-02-02 | Rejected",
        "| Key | Value |\n|-|-|\n| Author | Ann |\n| **Status** | Rejected |",
        "| Status | Rejected |\n:--- | :---\n| Author | Ann |",
        "Status\n------\n\nRejected",
        "> Status: Rejected",
        "## Status\n\nRejected\nSee the minutes",
    ],
)
def test_a_status_in_the_body(written):
    assert stated(f"# 2. Two\n\n{written}\n")["status"] == "Rejected"


@pytest.mark.parametrize(
    "written",
    [
        "Superseded by\nADR-003",
        "Superseded\nby ADR-003.",
        "Superseded by [3. Use files](0003-use-files.md)",
        "Superseded by [Use\nfiles](./0003-use-files.md#decision)",
        "superseded by adr-0003-use-files.md",
    ],
)
def test_a_successor(written):
    found = stated(f"# 2. Two\n\n## Status\n\n{written}\n")
    assert (found["status"], found["link superseded_by ADR-003"]) == ("Superseded", "")


@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("## Status\n\nWe gave this up after a month.", 3),
        ("| Task | Status |\n|-|-|\n| a | Rejected |\n| b | Active |", 3),
        ("<table><tr><th>Status</th><td>Rejected</td></tr></table>", 3),
        ("**Status** — Rejected", 3),
        ("Words.\n" * 30 + "## Status\n\nRejected", 33),
    ],
)
def test_a_status_that_cannot_be_read_is_warned_of(written, line):
    [warning] = read(f"# 2. Two\n\n{written}\n").warnings
    assert warning.startswith(f"line {line}: this seems to give a status")
    assert not read(f"---\nstatus: Active\n---\n{written}\n").warnings
    assert not read("# 2. Two\n\nStatus quo bias is common.\n").warnings


@pytest.mark.parametrize(
    "written",
    [
        '"[[THEORY-001|the lemma, at last]]"',
        "[[THEORY-001|the lemma]]",
        '"[[THEORY-001#Proof]]"',
        '"[[theory/THEORY-001-lemma]]"',
        '"[the lemma](../theory/THEORY-001.md#proof)"',
        "theory-0001-lemma.md",
    ],
)
def test_a_premise_as_a_link(written):
    assert stated(f"---\nrests_on: {written}\n---\n")["link rests_on THEORY-001"] == ""


@pytest.mark.parametrize(
    "written",
    ["[a](https://example.org/THEORY-001.md)", "[ANTH-LIT-612](LIT-612.md)", "[[Part 3]]"],
)
def test_a_link_that_leads_elsewhere_is_no_premise(written):
    assert stated(f"---\nrests_on: '{written}'\n---\n")["field rests_on"] == written


def test_links_to_other_entries_files_are_mentions(project):
    project.write(
        "notes/0001-one.md",
        """
        # 1. One

        See [this](0002-two.md), [that][3] and [more](../x/claim-0004-four.md#top), but not
        [a part](other/0005-part.md), [a day](2020-02-02-minutes.md) or [it](http://a.org/0006.md).

        [3]: ./0003-three.md
        """,
    )
    for name in ("0002-two", "0003-three", "CLAIM-004", "0005-five", "0006-six"):
        project.write(f"notes/{name}.md", "# Another\n")
    take(project, kind="ADR")
    assert mentions(project, "ADR-001") == {"ADR-002", "ADR-003", "CLAIM-004"}


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("0002-count-the-bees.md", "Count the bees"),
        ("ADR-002 A well-known DNA test.md", "A well-known DNA test"),
        ("ADR-002.md", ""),
        ("pasted.txt", ""),
    ],
)
def test_a_title_from_the_files_name(name, title):
    assert read("- Started: 2020-02-02\n\n## Summary\n", name).title == title
    assert read("# Its own\n", name).title == "Its own"


def test_null_is_absent_unless_quoted():
    nulls = "no_check: null\nstatus: ~\ntags: Null\nchecks:\ntitle: 'null'"
    assert stated(f"---\n{nulls}\n---\n") == {"title": "null", "status": "Proposed"}


def test_a_hash_sign_never_cuts_a_value_silently(project):
    project.write("notes/CLAIM-001.md", "---\ntitle: Trial #2 shows nothing\n---\n")
    project.write("notes/CLAIM-002.md", "---\ntitle: Two\ntags:\n  - #bees\n---\n")
    with pytest.raises(BadFiles) as refusal:
        take(project)
    assert [line for _, line, cause in refusal.value.problems if "at the #" in cause] == [2, 4]
    warned = read("---\ntitle: Trial # 2\nsummary: see #12\nstatus: Active # so far\n---\n")
    assert [warning[:6] for warning in warned.warnings] == ["line 2", "line 3"]


def test_conflict_markers_are_refused_but_not_an_example_of_them(project):
    conflict = "<<<<<<< HEAD\nActive\n=======\nRejected\n>>>>>>> other\n"
    project.write("notes/CLAIM-001.md", f"# One\n\n```\n{conflict}```\n")
    take(project)
    project.write("notes/CLAIM-002.md", f"# Two\n\n## Status\n\n{conflict}")
    with pytest.raises(BadFiles, match=r"CLAIM-002\.md:5: it holds git's conflict markers"):
        take(project)


def test_a_date_in_a_name_is_no_number(project):
    for name in ("20200202-paper", "20200202-ink", "LIT-20200202"):
        project.write(f"notes/{name}.md", "# Use it\n")
    assert len(take(project, kind="ADR").skipped) == 2
    assert codes(project) == ["LIT-20200202"]


def test_any_entry_can_name_its_source(project):
    project.api.add("claim", "So", links=[("source", project.api.add("lit", "A paper"))])
    assert links(project, "CLAIM-1") == {"CLAIM-001 source LIT-001"}


TYPED = "---\ndraft: false\nweight: 3\ntolerance: '1e-3'\nday: 2020-02-02\nno: '010'\n---\n"


def test_values_are_written_as_they_were_typed():
    fields = front_matter.parse(front_matter.cut(TYPED)[0]).fields
    assert front_matter.dump(fields) == TYPED.replace("no:", "'no':")


def test_pyyaml_without_libyaml(project):
    project.write("notes/CLAIM-001.md", TYPED)
    program = """
import sys
sys.modules["yaml._yaml"] = None
import yaml
assert not yaml.__with_libyaml__
from record import Record
record = Record.open(".")
record.import_("notes")
record.export("out")
"""
    subprocess.run([sys.executable, "-c", program], cwd=project.root, check=True)
    assert "tolerance: '1e-3'" in (project.root / "out/CLAIM-001.md").read_text()
