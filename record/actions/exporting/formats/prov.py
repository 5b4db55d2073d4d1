"""Export the provenance of the record: its entries, runs, sources, inputs and authors.

Bodies, sources, data and results appear as hashes only.
"""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection

from record.actions import output_files
from record.actions.exporting import prov_json
from record.actions.exporting.prov_json import ProvDocument, name, own, typed
from record.project import Project
from record.rules.facts import current_value
from record.rules.vocabulary import BEARING, MENTIONS
from record.state import redact, runs
from record.state.evaluation import Evaluation
from record.state.runs import Run
from record.store import graph, history
from record.store import runs as stored
from record.store.draft import now
from record.support.files import Place
from record.support.text import canonical
from record.worker.fingerprint import digest

_AT_ONCE = 1000
_FILES = {"source": "Source", "data": "Data", "folder": "Listing", "siblings": "Listing"}


@dataclass
class Traced:
    destination: str
    entries: int
    runs: int
    warnings: list[str] = field(default_factory=list)


def export(project: Project, destination: Place) -> Traced:
    """Write one PROV-JSON file, replacing only an earlier export."""
    with closing(ProvDocument()) as document:
        with project.reading() as db, redact.shared(db, project.root):
            evaluation = Evaluation(project, db)
            _entries(document, evaluation)
            _links(document, evaluation)
            ids = [run.id for run in stored.briefs(db)]
            ids_by_code = {head.code: id for id, head in evaluation.heads.items()}
            for start in range(0, len(ids), _AT_ONCE):
                for run in runs.load(db, ids[start : start + _AT_ONCE]):
                    _run(document, run, [ids_by_code[code] for code in run.entries])
        chunks = document.chunks()
        output_files.replace_file(destination, chunks, "PROV export", prov_json.is_export)
    return Traced(str(destination), len(evaluation.heads), len(ids))


def _entries(document: ProvDocument, evaluation: Evaluation) -> None:
    ids, moment = list(evaluation.heads), now()
    for start in range(0, len(ids), _AT_ONCE):
        batch = ids[start : start + _AT_ONCE]
        facts_by_entry, authors = (
            history.live_facts(evaluation.db, batch),
            _authors(evaluation.db, batch),
        )
        for id in batch:
            line = evaluation.line(id)
            about = own(code=line.code, kind=line.kind, status=line.status)
            about |= own(standing=line.standing, contested=line.contested, asOf=moment)
            about |= own(body=current_value(facts_by_entry[id].get("body")))
            entry = document.element("entity", name("entry", id), "record:Entry", line.title, about)
            for author in authors[id]:
                document.relate("wasAttributedTo", entity=entry, agent=_agent(document, author))


def _authors(db: Connection, ids: list[str]) -> dict[str, dict[str, None]]:
    """All who ever wrote to each entry."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for version in history.versions(db, ids):
        found[version.subject][version.author] = None
    return found


def _links(document: ProvDocument, evaluation: Evaluation) -> None:
    def end(id: str) -> str:
        about = own(code=id, standing="missing")
        return document.element("entity", name("entry", id), "record:MissingEntry", id, about)

    for source, type, target, caveat in sorted({edge[:4] for edge in graph.edges(evaluation.db)}):
        if type == MENTIONS:
            continue
        role = evaluation.vocabulary.link(type).role
        more = own(link=type, role=role, caveat=caveat)
        # An argument, an objection or a caveat acts on its target, and a premise on its source.
        upper, lower = (source, target) if role in ("needs", "informs") else (target, source)
        if role in BEARING:
            document.relate(
                "wasDerivedFrom", more, generatedEntity=end(upper), usedEntity=end(lower)
            )
        else:
            document.relate("wasInfluencedBy", more, influencee=end(upper), influencer=end(lower))
    for entry, ref, *_ in evaluation.attachments:
        check = _check(document, ref, evaluation.checks.states[ref])
        more = typed("record:Attachment")
        document.relate("wasInfluencedBy", more, influencee=end(entry), influencer=check)


def _run(document: ProvDocument, run: Run, entries: list[str]) -> None:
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


def _agent(document: ProvDocument, author: str) -> str:
    return document.element("agent", name("author", author), "record:Author", author, {})


def _check(document: ProvDocument, ref: str, state: str | None) -> str:
    return document.element("entity", name("check", ref), "prov:Plan", ref, own(state=state))
