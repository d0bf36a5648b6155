"""Draws an audit: a random sample of the removals at each level."""

import numpy as np
import pyarrow.compute as pc

from clinsts.web.chart.notes import REMOVED_KINDS, plain
from clinsts.web.review.library import Library
from clinsts.web.review.pools import Pool, all_spans, to_items
from clinsts.web.review.records import Design, Item
from clinsts.web.review.sampling import capped_sample

POOL = 30_000
"""Of each level's removals, this many are first taken at random. The caps then work on those, in memory."""


def draw_audit(library: Library, design: Design) -> tuple[list[Item], dict[str, int]]:
    """The items in random order, and how many removals each level has."""
    pools = {kind: Pool(POOL) for kind in REMOVED_KINDS}
    for spans in all_spans(library, design.seed):
        for kind, pool in pools.items():
            pool.offer(spans.filter(pc.field("kind") == kind))
    random, chosen = np.random.default_rng([design.seed, 1]), []
    for kind, pool in pools.items():
        rows = pool.rows() if kind in design.levels else []
        patients, wordings = [row["patient_id"] for row in rows], [plain(row["text"]).casefold() for row in rows]
        weights = capped_sample(patients, wordings, design.size, (design.patient_cap, design.wording_cap), random)
        chosen += [rows[at] | {"weight": weights[at] * pool.offered / len(rows)} for at in np.flatnonzero(weights)]
    shuffled = [chosen[index] for index in random.permutation(len(chosen))]
    return to_items(library, shuffled), {kind: pool.offered for kind, pool in pools.items() if pool.offered}
