"""What each review did for an entry, and the words in which its note tells that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from record.actions import runs
from record.actions.runs import Run
from record.formats import provenance
from record.formats.change import SHIFTS
from record.formats.numbers import findings
from record.formats.words import count, ordinal, some
from record.store.history import Version
from record.store.runs import Brief


@dataclass
class Visit:
    """One review's runs for one entry."""

    number: int
    runs: list[Brief]
    earlier: dict[str, Brief]
    words: str
    shift: Version | None
    series: list["Visit"] = field(default_factory=list)

    def is_routine(self) -> bool:
        return not (self.words or self.shift) and all(
            (before := self.earlier.get(run.ref))
            and (before.outcome, before.code, before.author) == (run.outcome, run.code, run.author)
            for run in self.runs
        )


def from_runs(
    briefs: Sequence[Brief], words: Mapping[str, str], shifts: dict[str, Version]
) -> list[Visit]:
    """Takes out of `shifts` those that a review's own note will tell."""
    by_review: dict[str, list[Brief]] = {}
    for brief in briefs:
        by_review.setdefault(brief.review, []).append(brief)
    visits, latest = [], dict[str, Brief]()
    for number, (review, made) in enumerate(by_review.items(), 1):
        earlier = {run.ref: latest[run.ref] for run in made if run.ref in latest}
        visits.append(Visit(number, made, earlier, words.get(review, ""), shifts.pop(review, None)))
        latest.update({run.ref: run for run in made})
    return visits


def folded(visits: Sequence[Visit]) -> list[Visit]:
    """Of each series of reviews that found nothing new, only the last, which knows the series."""
    kept: list[Visit] = []
    for visit in visits:
        if visit.is_routine():
            visit.series = kept.pop().series if kept and kept[-1].series else []
            visit.series.append(visit)
        kept.append(visit)
    return kept


def title(visit: Visit) -> str:
    since = f", like each since the {ordinal(visit.series[0].number)}" if visit.series[1:] else ""
    return f"the {ordinal(visit.number)} check{since}"


def body(visit: Visit, whole: Mapping[str, Run], names: Mapping[str, str]) -> str:
    made = worst_first(visit, whole)
    paragraphs = [_opening(visit, made, names), visit.words]
    for run in made:
        before = visit.earlier.get(run.ref)
        paragraphs.append(_account(run, before and whole[before.id], visit.number > 1))
    return "\n\n".join(filter(None, paragraphs))


def worst_first(visit: Visit, whole: Mapping[str, Run]) -> list[Run]:
    made = (whole[brief.id] for brief in visit.runs)
    return sorted(made, key=lambda run: (run.outcome == "passed", run.ref))


def _opening(visit: Visit, made: Sequence[Run], names: Mapping[str, str]) -> str:
    outcomes = [run.outcome for run in made]
    verbs = {"failed": "failed", "error": "ended in error", "passed": "passed"}
    if len(set(outcomes)) == 1:
        result = f"{'it' if len(made) == 1 else f'all {len(made)}'} {verbs[outcomes[0]]}"
    else:
        result = ", ".join(
            f"{outcomes.count(o)} {verb}" for o, verb in verbs.items() if o in outcomes
        )
    hosts = some(sorted({run.host for run in made}))
    sentences = [f"{made[0].author} ran {count(len(made), 'check')} on {hosts}, and {result}."]
    if visit.earlier and all(run.author != made[0].author for run in visit.earlier.values()):
        others = some(sorted({run.author for run in visit.earlier.values()}))
        sentences.append(f"This is a re-run by a second person, after {others}.")
    if len(visit.series) > 1:
        first = visit.series[0].runs[0].time[:10]
        sentences.append(
            f"This note stands for {len(visit.series):,} reviews since {first}, with the same code"
            " and the same outcomes; the numbers are the latest."
        )
    if visit.shift:
        # What its own checks did is told below.
        value = visit.shift.value
        own = visit.shift.subject == SHIFTS + value.get("root", "")
        brief = own and value["why"].endswith((" passed", " failed"))
        sentences.append(shift_sentence(visit.shift, names, brief=brief))
    return " ".join(sentences)


def _account(run: Run, before: Run | None, checked_before: bool) -> str:
    verdict = {"passed": "passed", "failed": "failed", "error": f"ended in error: {run.reason}"}
    points = list(findings(vars(run)))
    if before:
        changed = provenance.input_changes(before.manifest(), run.manifest())
        changed += runs.environment_changes(before, run.versions, run.platform)
        if before.outcome != run.outcome:
            changed.append(f"its outcome was {before.outcome}")
        points.append(
            f"Since last time: {some(changed, 6, '; ') or 'no code, data or library changed'}."
        )
    elif checked_before:
        points.append("This check is new to the entry.")
    points.append(f"Seed {run.seed}. To run it again: `record replay {run.id}`")
    lead = f"`{run.ref}` {verdict[run.outcome]}. {run.about}".strip()
    return "\n".join([lead, "", *(f"- {point}" for point in points)])


def shift_sentence(shift: Version, names: Mapping[str, str], *, brief: bool = False) -> str:
    value: dict[str, Any] = shift.value
    why = "" if brief else value.get("why", "")
    # The entry at the root may have been renumbered since.
    if why and value["root"] in names:
        why = why.replace(value["root_code"], names[value["root"]])
    return f"Its standing went from {value['from']} to {value['to']}{why and ': '}{why}."
