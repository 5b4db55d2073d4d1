"""Export the provenance of the record: its entries, runs, sources, inputs and authors.

Bodies, sources, data and results appear as hashes only.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from record.actions import outputs, runs
from record.actions.project import Place, Project
from record.actions.runs import Run
from record.actions.survey import Survey
from record.checkside.fingerprint import digest
from record.formats import prov
from record.formats.prov import Document, name, own, typed
from record.formats.words import canonical
from record.rules.registers import shown
from record.rules.vocabulary import BEARING, MENTIONS
from record.store import graph, history
from record.store import runs as stored
from record.store.draft import now

_AT_ONCE = 1000
_FILES = {"source": "Source", "data": "Data", "folder": "Listing", "siblings": "Listing"}


@dataclass
class Traced:
    destination: str
    entries: int
    runs: int


def export(project: Project, destination: Place) -> Traced:
    """Write one PROV-JSON file, replacing only an earlier export."""
    document = Document()
    with project.reading() as db:
        survey = Survey(project, db)
        _entries(document, survey)
        _links(document, survey)
        ids = [brief.id for brief in stored.briefs(db)]
        ids_by_code = {head.code: id for id, head in survey.heads.items()}
        for start in range(0, len(ids), _AT_ONCE):
            for run in runs.load(db, ids[start : start + _AT_ONCE]):
                _run(document, run, [ids_by_code[code] for code in run.entries])
    outputs.replace_file(destination, document.text(), "PROV export", prov.is_export)
    return Traced(str(destination), len(survey.heads), len(ids))


def _entries(document: Document, survey: Survey) -> None:
    ids, moment = list(survey.heads), now()
    for start in range(0, len(ids), _AT_ONCE):
        batch = ids[start : start + _AT_ONCE]
        sheets, authors = history.sheets(survey.db, batch), _authors(survey.db, batch)
        for id in batch:
            line = survey.line(id)
            about = own(code=line.code, kind=line.kind, status=line.status)
            about |= own(standing=line.standing, contested=line.contested, asOf=moment)
            about |= own(body=shown(sheets[id].get("body")))
            entry = document.element("entity", name("entry", id), "record:Entry", line.title, about)
            for author in authors[id]:
                document.relate("wasAttributedTo", entity=entry, agent=_agent(document, author))


def _authors(db: Connection, ids: list[str]) -> dict[str, dict[str, None]]:
    """All who ever wrote to each entry."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for version in history.versions(db, ids):
        found[version.subject][version.author] = None
    return found


def _links(document: Document, survey: Survey) -> None:
    def end(id: str) -> str:
        about = own(code=id, standing="missing")
        return document.element("entity", name("entry", id), "record:MissingEntry", id, about)

    for source, type, target, caveat in sorted({edge[:4] for edge in graph.edges(survey.db)}):
        if type == MENTIONS:
            continue
        role = survey.vocabulary.link(type).role
        more = own(link=type, role=role, caveat=caveat)
        # An argument, an objection or a caveat acts on its target, and a premise on its source.
        upper, lower = (source, target) if role in ("needs", "informs") else (target, source)
        if role in BEARING:
            document.relate(
                "wasDerivedFrom", more, generatedEntity=end(upper), usedEntity=end(lower)
            )
        else:
            document.relate("wasInfluencedBy", more, influencee=end(upper), influencer=end(lower))
    for entry, ref, *_ in survey.attachments:
        check = _check(document, ref, survey.checks.states[ref])
        more = typed("record:Attachment")
        document.relate("wasInfluencedBy", more, influencee=end(entry), influencer=check)


def _run(document: Document, run: Run, entries: list[str]) -> None:
    ended = datetime.fromisoformat(run.time) + timedelta(seconds=run.duration)
    about: dict[str, object] = {"prov:startTime": run.time, "prov:endTime": ended.isoformat()}
    about |= own(ref=run.ref, outcome=run.outcome, seed=run.seed, commit=run.commit)
    about |= own(host=run.host, platform=run.platform)
    activity = document.element("activity", name("run", run.id), "record:Run", run.ref, about)
    agent, plan = _agent(document, run.author), _check(document, run.ref, None)
    document.relate("wasAssociatedWith", activity=activity, agent=agent, plan=plan)
    for each in run.inputs:
        if each.kind in _FILES:
            id = name("file", digest(canonical([each.kind, each.path, each.fingerprint]).encode()))
            # In place of a hash, a fingerprint may say that the file was absent or unreadable.
            hashed = len(each.fingerprint) == 64
            about = own(path=each.path, **{"sha256" if hashed else "found": each.fingerprint})
            file = document.element("entity", id, f"record:{_FILES[each.kind]}", each.path, about)
            document.relate("used", activity=activity, entity=file)
    for library, version in run.versions.items():
        id, about = name("library", f"{library}-{version}"), own(version=version)
        used = document.element("entity", id, "record:Library", library, about)
        document.relate("used", activity=activity, entity=used)
    about = own(outcome=run.outcome, sha256=run.texts.get("results"))
    label = f"{run.ref} {run.outcome}"
    result = document.element("entity", name("result", run.id), "record:Result", label, about)
    document.relate("wasGeneratedBy", entity=result, activity=activity)
    for entry in entries:
        more = typed("record:Evidence")
        document.relate("wasInfluencedBy", more, influencee=name("entry", entry), influencer=result)


def _agent(document: Document, author: str) -> str:
    return document.element("agent", name("author", author), "record:Author", author, {})


def _check(document: Document, ref: str, state: str | None) -> str:
    return document.element("entity", name("check", ref), "prov:Plan", ref, own(state=state))
