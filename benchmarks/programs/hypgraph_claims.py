"""hypgraph_claims.py FILE COUNT: a HypGraph of claims with up to three premises each."""

import random
import sys

from hypgraph import Graph  # type: ignore[import-not-found]

rng = random.Random(0)
with Graph(sys.argv[1]) as graph:
    # HypGraph's own role for loading an existing record in bulk.
    author = graph.author(graph.policy.importer)
    study = author.investigation("A synthetic graph", "Time commands on many claims.")["id"]
    claims: list[str] = []
    for _ in range(int(sys.argv[2])):
        premises = rng.sample(claims, min(len(claims), rng.randint(0, 3)))
        claim = author.add(
            "claim",
            study,
            links=[{"rel": "requires", "to": premise} for premise in premises],
            statement=f"The urn called {''.join(rng.choices('aeiklmnost', k=12))} is well mixed.",
            scope="This synthetic graph only.",
        )
        claims.append(claim["id"])
