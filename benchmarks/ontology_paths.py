"""Times all paths among 210 drugs from Neo4j, beside the in-process store on the same content.

NEO4J_PASSWORD=... python benchmarks/ontology_paths.py bolt://localhost:7687    # after `clinsts ontology load`
"""

import random
import sys
import time

from clinsts.ontology import open_ontology

DRUGS = 210


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def main(uri):
    remote = open_ontology(uri)
    local = remote.snapshot()
    common = sorted(name for name, drug in local.names().items() if drug.kind == "ingredient" and drug.in_starter)
    choices = {
        "random common": random.Random(0).sample(common, DRUGS),
        "most combined": sorted(common, key=lambda name: -len(local.neighbours.get(name, ())))[:DRUGS],
    }
    print(f"{local.version}\n\n| {DRUGS} drugs | Pairs with a path | Neo4j | In-process |\n|---|---|---|---|")
    for label, drugs in choices.items():
        lengths, remote_seconds = timed(remote.path_lengths, drugs)
        expected, local_seconds = timed(local.path_lengths, drugs)
        if lengths != expected:
            sys.exit("The stores disagree.")
        print(f"| {label} | {len(lengths) // 2:,} | {remote_seconds:.1f} s | {local_seconds:.1f} s |")


if __name__ == "__main__":
    main(*sys.argv[1:])
