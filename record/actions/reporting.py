"""The report: which claims stand on which checks, and what is wrong."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sized
from dataclasses import dataclass

from record.actions import following
from record.actions.checks import CheckView
from record.actions.project import Project
from record.actions.survey import Line, Reason, Survey
from record.rules.check_state import STATES
from record.rules.standing import STANDINGS, TROUBLE, Cause


@dataclass
class Claim(Line):
    unchecked_premises: int
    checks: list[CheckView]
    """Every check beneath it, at any depth."""
    reason: Reason | None
    caveats: int
    objections: int
    """The live ones, to it or to anything beneath it."""


@dataclass
class Trouble:
    """One root cause, and the entries that it reaches."""

    reason: Reason
    root: Line
    checks: list[CheckView]
    """The root's own checks that are not passed."""
    affected: list[Line]


@dataclass
class CheckReport(CheckView):
    entries: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()


@dataclass
class Report:
    claims: list[Claim]
    """Those in trouble first."""
    checks: list[CheckView]
    troubles: list[Trouble]
    owners: dict[str, list[str]]
    """The entries that each check is attached to."""
    standings: dict[str, int]
    """How many entries of any kind have each standing."""
    conflicts: list[str]
    warnings: list[str]

    def by_check(self) -> list[CheckReport]:
        claims = defaultdict(list)
        for claim in self.claims:
            for check in claim.checks:
                claims[check.ref].append(claim.code)
        return [
            CheckReport(**vars(c), entries=tuple(self.owners[c.ref]), claims=tuple(claims[c.ref]))
            for c in self.checks
        ]


def report(project: Project) -> Report:
    """Each claim with the checks beneath it, and each cause of trouble with what it reaches."""
    with project.reading() as db:
        return report_on(Survey(project, db), following.waiting(project, db))


def report_on(survey: Survey, warnings: list[str]) -> Report:
    views = {view.ref: view for view in survey.checks.views(survey.checks.states)}
    footing = survey.footing
    narrowed, opposed = (
        _inherited(survey, aimed) for aimed in (survey.narrowing, survey.objections)
    )
    claims = [
        Claim(
            **vars(survey.line(id)),
            unchecked_premises=len(footing.unchecked_premises(id)),
            checks=[views[ref] for ref in footing.checks(id)],
            reason=survey.reason(id),
            caveats=narrowed[id],
            objections=opposed[id],
        )
        for id, head in survey.heads.items()
        if head.kind == "CLAIM"
    ]
    claims.sort(key=lambda claim: STANDINGS.index(claim.standing))
    reached: dict[Cause, list[str]] = defaultdict(list)
    for id in survey.nodes:
        standing, cause, *_ = survey.verdicts[id]
        if cause and standing in TROUBLE:
            reached[cause].append(id)
    troubles = [
        Trouble(
            survey.explain(cause),
            survey.line(cause.entry),
            [
                c
                for c in survey.own_checks(cause.entry)
                if c.state != "passed" and cause.problem == "check"
            ],
            [survey.line(id) for id in ids if id != cause.entry],
        )
        for cause, ids in reached.items()
    ]
    troubles.sort(key=lambda trouble: (trouble.reason.urgency(), -len(trouble.affected)))
    owners = defaultdict(list)
    for attachment in survey.attachments:
        owners[attachment.ref].append(survey.code(attachment.entry))
    live = [views[ref] for ref in survey.live_refs(survey.nodes)]
    counted = Counter(survey.verdicts[id].standing for id in survey.nodes)
    return Report(
        claims,
        sorted(live, key=lambda view: STATES.index(view.state)),
        troubles,
        owners,
        {standing: counted[standing] for standing in STANDINGS if counted[standing]},
        [head.code for head in survey.heads.values() if head.conflicts],
        warnings,
    )


def _inherited(survey: Survey, links: Mapping[str, Sized]) -> Counter[str]:
    """For each entry, how many of these links aim at it or at anything beneath it."""
    counts: Counter[str] = Counter()
    for target, edges in links.items():
        counts.update(dict.fromkeys(survey.over([target]), len(edges)))
    return counts
