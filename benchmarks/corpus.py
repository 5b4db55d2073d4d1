"""Write a synthetic Markdown record with the shape and weight of a large real one.

    python -m benchmarks.corpus DIR [--entries 10000] [--seed 0] [--checks]

DIR gets the entries under record/, truth.json with every status and typed link that they state,
and a luria.yaml so that luria can read the same files. 10,000 entries weigh about 66 MB.
"""

import argparse
import json
import random
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.suites import TINY, write_checks


class Kind(NamedTuple):
    folder: str
    per_thousand: int
    statuses: dict[str, int]  # Relative frequencies. The first is the status of a live entry.


class Relation(NamedTuple):
    source: str
    type: str
    target: str
    per_source: range
    converse: str | None = None


class Link(NamedTuple):
    source: str
    type: str
    target: str


RULINGS = {"Active": 25, "Proposed": 23, "Deferred": 1, "Rejected": 1}
KINDS = {
    "LIT": Kind("literature.d", 300, {"Active": 4, "Unavailable": 1}),
    "NOTE": Kind("notes.d", 230, {"Read": 13, "Skimmed": 1}),
    "THEORY": Kind("theory.d", 230, RULINGS),
    "CLAIM": Kind("claims.d", 105, RULINGS),
    "QUESTION": Kind("questions.d", 50, {"Open": 13, "Answered": 1}),
    "CASE": Kind("cases.d", 40, RULINGS),
    "TERM": Kind("terms.d", 15, RULINGS),
    "ARG": Kind("arguments.d", 15, RULINGS),
    "ADR": Kind("decisions.d", 15, RULINGS),
}
RELATIONS = [
    Relation("CLAIM", "rests_on", "CLAIM", range(3), "supports"),
    Relation("CLAIM", "grounds", "THEORY", range(5), "supports"),
    Relation("CLAIM", "uses", "TERM", range(3), "used_by"),
    Relation("CLAIM", "bears_on", "QUESTION", range(2), "bearing"),
    Relation("ARG", "concludes", "CLAIM", range(1, 2), "argued_by"),
    Relation("ARG", "grounds", "THEORY", range(1, 4), "supports"),
    Relation("THEORY", "presupposes", "THEORY", range(2), "presupposed_by"),
    Relation("THEORY", "corroborates", "CLAIM", range(2), "corroborated_by"),
    Relation("THEORY", "source", "LIT", range(1, 3)),
    Relation("CASE", "illustrates", "CLAIM", range(3), "illustrated_by"),
    Relation("CASE", "draws_on", "THEORY", range(5), "drawn_on_by"),
    Relation("NOTE", "paper", "LIT", range(1, 2)),
]
FORMULAS = ["ẋ_i = x_i(f_i − f̄)", "Σ_k p_k ≤ 1", "θ → θ + η∇J", "‖Δπ‖² < ε"]
VOCABULARY_SIZE = 30_000
SYLLABLES = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]


def word(rank: int) -> str:
    """The word of that rank in frequency, from 0. As in a real language, rare words are longer."""
    quotient, remainder = divmod(rank, len(SYLLABLES))
    return SYLLABLES[remainder] + (word(quotient - 1) if quotient else "th")


class Prose:
    """Text whose words follow Zipf's law, so that a search index has realistic work to do.

    Passages are cut from one long stream: drawing each word afresh would take most of the time.
    """

    def __init__(self, rng: random.Random, stream_length: int) -> None:
        ranks = range(VOCABULARY_SIZE)
        weights = list(accumulate(1 / (rank + 1) for rank in ranks))
        self.rng = rng
        self.stream = rng.choices([word(r) for r in ranks], cum_weights=weights, k=stream_length)

    def __call__(self, words: int) -> str:
        start = self.rng.randrange(len(self.stream) - words)
        return " ".join(self.stream[start : start + words]).capitalize()


@dataclass
class Corpus:
    """What the files say. `checks` maps a code to the reference of its check."""

    root: Path
    statuses: dict[str, str]
    links: list[Link]
    checks: dict[str, str]

    def path(self, code: str) -> Path:
        return self.root / "record" / _relative_path(code)

    @property
    def live_checks(self) -> list[str]:
        """The checks that a review runs: those of entries that are not retired."""
        return [ref for code, ref in self.checks.items() if self.statuses[code] != "Rejected"]


def write_corpus(
    root: Path,
    entries: int = 10_000,
    *,
    seed: int = 0,
    checks: bool = False,
    check_limit: int | None = None,
) -> Corpus:
    """Write about `entries` entries, and at least three of each kind. A seed fixes every byte.

    With `checks`, each THEORY gets a tiny check in a file of its own. With `check_limit` too,
    only that many do, none of them retired.
    """
    rng = random.Random(seed)
    codes = {name: _codes(name, entries) for name in KINDS}
    statuses = {
        code: rng.choices(list(kind.statuses), list(kind.statuses.values()))[0]
        for name, kind in KINDS.items()
        for code in codes[name]
    }
    links, fields = _draw_links(rng, codes)

    checked = codes["THEORY"] if checks else []
    if check_limit is not None:
        checked = [code for code in checked if statuses[code] != "Rejected"][:check_limit]
    refs = dict(zip(checked, write_checks(root, TINY, len(checked)), strict=True))
    for code, ref in refs.items():
        fields[code]["checks"] = [ref]

    corpus = Corpus(root, statuses, links, refs)
    prose = Prose(rng, min(1_000_000, 500 * len(statuses)))
    citable = list(statuses)
    for kind in KINDS.values():
        (root / "record" / kind.folder).mkdir(parents=True, exist_ok=True)
    for code, status in statuses.items():
        title = f"{prose(rng.randint(8, 40))}, {rng.choice(FORMULAS)}"
        front = _front_matter(rng, prose, code, title, status, fields[code])
        text = f"---\n{front}---\n\n# {code}: {title}\n{_body(rng, prose, code, citable)}"
        corpus.path(code).write_bytes(text.encode())

    truth = {"statuses": statuses, "links": links, "checks": refs}
    (root / "truth.json").write_text(json.dumps(truth))
    (root / "luria.yaml").write_text(yaml.safe_dump(_luria_settings(), sort_keys=False))
    return corpus


def _codes(kind: str, entries: int) -> list[str]:
    count = max(3, round(entries * KINDS[kind].per_thousand / 1000))
    return [f"{kind}-{number:03}" for number in range(1, count + 1)]


def _relative_path(code: str) -> str:
    return f"{KINDS[code.partition('-')[0]].folder}/{code}.md"


def _draw_links(
    rng: random.Random, codes: dict[str, list[str]]
) -> tuple[list[Link], dict[str, dict[str, list[str]]]]:
    """The links, and the list fields of each entry. Half the converses are written down too."""
    links = []
    fields: dict[str, dict[str, list[str]]] = {c: {} for group in codes.values() for c in group}
    for relation in RELATIONS:
        targets = codes[relation.target]
        for position, source in enumerate(codes[relation.source]):
            # An entry cannot rest on a later one of its own kind, which rules out cycles.
            eligible = range(position if relation.source == relation.target else len(targets))
            count = min(rng.choice(relation.per_source), len(eligible))
            for target in (targets[index] for index in rng.sample(eligible, count)):
                links.append(Link(source, relation.type, target))
                fields[source].setdefault(relation.type, []).append(target)
                if relation.converse and rng.getrandbits(1):
                    fields[target].setdefault(relation.converse, []).append(source)
    return links, fields


def _front_matter(
    rng: random.Random,
    prose: Prose,
    code: str,
    title: str,
    status: str,
    lists: dict[str, list[str]],
) -> str:
    # Written by hand because a YAML emitter would take ten times as long as all the rest.
    scalars = (
        f"number: {int(code.partition('-')[2])}\n"
        f"title: '{title}'\n"
        f"status: {status}\n"
        f"date: '2026-{rng.randint(9, 10):02}-{rng.randint(1, 28):02}'\n"
        "version: 1\n"
        f"summary: >-\n  {prose(48)}.\n"
    )
    lists = {"tags": [f"area-{rng.randrange(40)}"], **lists}
    return scalars + "".join(
        f"{key}:\n" + "".join(f"- {item}\n" for item in items) for key, items in lists.items()
    )


def _body(rng: random.Random, prose: Prose, code: str, citable: list[str]) -> str:
    sections = [
        f"\n## {prose(3)}\n\n{prose(70)}, as in [{cited}](../{_relative_path(cited)}).\n"
        f"\n{prose(82)}.\n"
        for cited in rng.choices(citable, k=rng.randint(3, 8))
    ]
    if code.startswith("THEORY") and rng.randrange(5) == 0:
        sections.append(f"\n## Note of 2026-11-02: {prose(3).lower()}\n\n{prose(80)}.\n")
    return "".join(sections)


def _luria_settings() -> dict[str, object]:
    schemes = {
        name: {
            "dir": f"record/{kind.folder}",
            "output": f"docs/{kind.folder}",
            "active": next(iter(kind.statuses)),
            "fields": {"status": {"vocabulary": f"{name}-status"}, "tags": {"many": True}},
            "references": {
                relation.type: {"scheme": relation.target, "required": False, "many": True}
                for relation in RELATIONS
                if relation.source == name
            },
        }
        for name, kind in KINDS.items()
    }
    vocabularies: dict[str, object] = {
        f"{name}-status": {status: {} for status in kind.statuses} for name, kind in KINDS.items()
    }
    return {"lint": {"network": "never"}, "vocabularies": vocabularies, "schemes": schemes}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dir", type=Path)
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--checks", action="store_true", help="give each THEORY a tiny check")
    options = parser.parse_args()
    if options.dir.exists() and any(options.dir.iterdir()):
        parser.error(f"{options.dir} is not empty. Name a new folder.")
    corpus = write_corpus(options.dir, options.entries, seed=options.seed, checks=options.checks)
    print(f"{len(corpus.statuses)} entries, {len(corpus.links)} links, {len(corpus.checks)} checks")


if __name__ == "__main__":
    main()
