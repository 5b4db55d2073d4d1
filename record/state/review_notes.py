"""The words of a review's note on an entry."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import Connection

from record.rules.loosening import weakened
from record.rules.subjects import SHIFTS
from record.state import describe_changes, measures, redact, runs
from record.state.describe_numbers import findings
from record.state.entry_reviews import EntryReview
from record.state.runs import Run
from record.store import runs as stored
from record.store.history import Version
from record.support.text import count, ordinal, some

_VERBS = {"failed": "failed", "error": "ended in error", "passed": "passed"}
"""The worst first."""


def title(review: EntryReview) -> str:
    # Written notes may keep a count of their own, which this one does not continue.
    noun = "recorded check" if review.runs[0].by_hand else "check"
    since = f", like each since the {ordinal(review.first.number)}" if review.first else ""
    return f"the {ordinal(review.number)} {noun}{since}"


def change_sentence(change: Version, codes: Mapping[str, str], *, brief: bool = False) -> str:
    """A change of standing. `codes` holds the present code of the entry at its root."""
    value: dict[str, Any] = change.value
    why = "" if brief else value.get("why", "")
    sentence = f"Its standing went from {value['from']} to {value['to']}{why and ': '}{why}"
    if why and (now := codes.get(value["root"], value["root_code"])) != value["root_code"]:
        sentence += f" ({value['root_code']} is now {now})"
    return sentence.removesuffix(".") + "."


class Writer:
    """Loads at once the runs that some reviews' notes speak of, and then writes each note."""

    def __init__(
        self, db: Connection, reviews: Sequence[EntryReview], codes: Mapping[str, str]
    ) -> None:
        self._codes = codes
        own = {run.id for review in reviews for run in review.runs}
        earlier = {run.id for review in reviews for run in review.earlier.values()}
        self._runs = {run.id: run for run in runs.load(db, list(own | earlier))}
        self._stored = stored.load(db, own)
        cleared = {id for run in self._stored.values() for id in run.get("clears", ())}
        self._results = redact.results(db, self._stored | stored.load(db, cleared))

    def worst_first(self, review: EntryReview) -> list[Run]:
        """The review's runs. Those of one check stay together, the worst and latest first."""
        made = [self._runs[run.id] for run in reversed(review.runs)]
        made.sort(key=lambda run: list(_VERBS).index(run.outcome))
        troubled = {run.ref for run in made if run.outcome != "passed"}
        return sorted(made, key=lambda run: (run.ref not in troubled, run.ref))

    def body(self, review: EntryReview) -> str:
        checks = [list(group) for _, group in groupby(self.worst_first(review), lambda r: r.ref)]
        accounts = (self._account(review, made) for made in checks)
        return "\n\n".join(filter(None, [self._opening(review, checks), review.words, *accounts]))

    def _opening(self, review: EntryReview, checks: Sequence[Sequence[Run]]) -> str:
        worst = [made[0] for made in checks]
        author, hosts = worst[0].author, some(sorted({run.host for run in worst}))
        sentences = [f"{author} ran {count(len(worst), 'check')} on {hosts}, and {_tally(worst)}."]
        others = {run.author for run in review.earlier.values()}
        if others and author not in others:
            sentences.append(f"This is a re-run by a second person, after {some(sorted(others))}.")
        if review.first:
            sentences.append(
                f"This note stands for {review.folded:,} reviews since"
                f" {review.first.runs[0].time[:10]}, with the same code and the same outcomes;"
                " the numbers are the latest."
            )
        if change := review.standing_change:
            is_own = change.subject == SHIFTS + change.value.get("root", "")
            told_below = is_own and change.value.get("problem") in ("passed", "failed")
            sentences.append(change_sentence(change, self._codes, brief=told_below))
        return " ".join(sentences)

    def _account(self, review: EntryReview, made: Sequence[Run]) -> str:
        """What one check did. If it ran several times, the numbers are those of its worst run."""
        run = made[0]
        results = self._results[run.id]
        points = [*self._retries(made), *findings(results)]
        if earlier := review.earlier.get(run.ref):
            before = self._runs[earlier.id]
            moved = [m for m in measures.lines(before.measures, run.measures) if m.moved]
            points += [f"{each.name} moved {each.moved}." for each in moved[:12]]
            points += [f"{count(len(moved) - 12, 'more measure')} moved."] if moved[12:] else []
            points.append(f"Since last time: {_changes(before, run)}.")
        elif review.number > 1:
            points.append("This check is new to the entry.")
        if results.get("withheld"):
            points.append("Its messages and output are withheld: it may have read private data.")
        points.append(f"Seed {run.seed}. To run it again: `record replay {run.id}`")
        if made[1:]:
            verdict = f"ran {len(made):,} times, and {_tally(made)}"
        else:
            verdict = _VERBS[run.outcome]
        reason = f": {run.reason}" if run.outcome == "error" else ""
        lead = f"`{run.ref}` {verdict}{reason}. {run.about}".strip()
        return "\n".join([lead, "", *(f"- {point}" for point in points)])

    def _retries(self, made: Sequence[Run]) -> Iterator[str]:
        """A sentence for each pass on a seed that had failed."""
        for run in made:
            cleared = [id for id in self._stored[run.id].get("clears", ()) if id in self._results]
            if cleared and run.outcome == "passed":
                now = self._results[run.id]
                lost = [phrase for id in cleared for phrase in weakened(self._results[id], now)]
                how = f", but asks less: {some(list(dict.fromkeys(lost)), 6, '; ')}" if lost else ""
                yield f"It now passes on seed {run.seed}, which failed in run {some(cleared)}{how}."


def _tally(made: Sequence[Run]) -> str:
    outcomes: list[str] = [run.outcome for run in made]
    if len(set(outcomes)) == 1:
        return f"{'it' if len(made) == 1 else f'all {len(made)}'} {_VERBS[outcomes[0]]}"
    return ", ".join(f"{outcomes.count(o)} {verb}" for o, verb in _VERBS.items() if o in outcomes)


def _changes(before: Run, run: Run) -> str:
    changed = describe_changes.input_changes(before.manifest(), run.manifest())
    changed += runs.environment_changes(before, run.versions, run.platform)
    if before.outcome != run.outcome:
        changed.append(f"its outcome was {before.outcome}")
    return some(changed, 6, "; ") or "no code, data or library changed"
