"""CPU seconds for one line of many drugs, and the ratio to a line of a tenth as many: 10 is linear, 100 quadratic.

python benchmarks/long_units.py [DRUGS]
"""

import sys
import time
from itertools import cycle, islice
from timeit import repeat

from clinsts import Deduplicator
from clinsts.medications.extraction import Extractor

LINES = {
    "Prescriptions": "{} 10 mg by mouth daily, ",
    "Shared directions": "{} or ",
    "Doubtful names": "{}, potassium 4, ",
    "Prefixes": "{} over 2 hours post meal, ",
}


def main(drugs=5000):
    deduplicator = Deduplicator("equivalent", ontology="starter")
    lexicon, spellings = deduplicator.rules.lexicon, deduplicator.rules.spellings
    names = [name for name, drug in deduplicator.ontology.names().items() if drug.kind == "ingredient"]
    steps = {
        "`Lexicon.find`": lexicon.find,
        "`Extractor`": Extractor(lexicon).extract,
        "Standard spelling": lambda line: spellings.read(line, lexicon.find(line)),
        "`Deduplicator`": lambda line: deduplicator.deduplicate([line, f"Start {line}"]),
    }

    def seconds(step, pattern, count):
        line = "".join(map(pattern.format, islice(cycle(names), count))) + "as needed."
        return min(repeat(lambda: step(line), timer=time.process_time, repeat=2, number=1))

    print(f"| {drugs:,} drugs | {' | '.join(steps)} |\n{'|---' * (len(steps) + 1)}|")
    for name, pattern in LINES.items():
        times = [(seconds(step, pattern, drugs), seconds(step, pattern, drugs // 10)) for step in steps.values()]
        print(f"| {name} | {' | '.join(f'{long:.2f} s ({long / short:.0f})' for long, short in times)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
