"""Easy data augmentation of a file of pairs, or of every sentence in a corpus."""

from functools import cache, partial

import pyarrow as pa

from clinsts.formats.columnar import open_parquet
from clinsts.formats.columns import count_note_columns
from clinsts.formats.database import is_database_url
from clinsts.formats.delimited import open_delimited
from clinsts.formats.detect import Format, detect_format
from clinsts.formats.files import TABLE_SUFFIXES, WORKBOOK_SUFFIXES, list_files
from clinsts.formats.jsonlines import read_objects
from clinsts.formats.pairs import Pairs, format_pairs, read_pairs
from clinsts.pipelines.corpus import PAIRS, Job, Summary, open_corpus, open_run, sentences_of, write_rows
from clinsts.storage.location import Location
from clinsts.training.eda import Augmenter

SCHEMA = pa.schema(
    {"note_id": pa.string(), "start": pa.int64(), "end": pa.int64(), "variant": pa.int64(), "text": pa.string()}
)
# A piece's size follows what it writes, so a larger factor costs no more memory.
_PIECE_OUTPUT_BYTES = 20 << 20
_PIECE_OUTPUT_PAIRS = 50_000


def holds_notes(job: Job) -> bool:
    """Whether the input is notes and not pairs: whether it is FHIR, or has any of a note's columns."""
    options = job.note_options
    if options.query is not None or is_database_url(job.input):
        return True
    file = list_files(job.input, (*TABLE_SUFFIXES, *WORKBOOK_SUFFIXES)).files[0]
    count = partial(count_note_columns, options=options)
    match detect_format(file, options.encoding):
        case Format.WORKBOOK:
            return True
        case Format.PARQUET:
            return any(count(table.schema.names) for table in open_parquet(file))
        case Format.JSON_LINES:
            record = next(iter(read_objects(file, options.encoding)), {})
            return "resourceType" in record or count(list(record)) > 0
    return count(open_delimited(file, options.encoding, count, enough=1).header) > 0


def augment_notes(job: Job, augmenter: Augmenter, factor: int) -> Summary:
    with open_corpus(job, _PIECE_OUTPUT_BYTES // factor) as corpus:
        counts = corpus.map(partial(_augment_sentences, augmenter, factor, corpus.run.output.results), "Augmenting")
        sentences, variants = map(sum, zip(*counts, strict=True))
        corpus.run.summary.update(_settings(augmenter, factor), sentences=sentences, variants=variants)
    return corpus.run.summary


def augment_pairs(job: Job, augmenter: Augmenter, factor: int) -> Summary:
    pairs = read_pairs(job.input, encoding=job.note_options.encoding)
    size = max(1, _PIECE_OUTPUT_PAIRS // factor)
    pieces = [
        Pairs(pairs.texts[start : start + size], pairs.scores and pairs.scores[start : start + size])
        for start in range(0, len(pairs.texts), size)
    ]
    with open_run(job, len(pieces)) as run:
        files = [run.output.scratch / f"{number}.tsv" for number in range(len(pieces))]
        work = partial(_augment_pairs, augmenter, factor)
        variants = sum(run.workers.map(work, list(zip(pieces, files, strict=True)), "Augmenting"))
        with (run.output.results / PAIRS).create() as joined:
            for file in files:
                joined.write(file.read_text().encode())
        run.summary.update(_settings(augmenter, factor), pairs=len(pairs.texts), variants=variants)
    return run.summary


def _settings(augmenter: Augmenter, factor: int) -> Summary:
    return {"seed": augmenter.seed, "factor": factor, "wordnet": augmenter.wordnet and str(augmenter.wordnet)}


def _augment_sentences(
    augmenter: Augmenter, factor: int, results: Location, piece: int, texts: dict[str, str]
) -> tuple[int, int]:
    versions = cache(lambda sentence: [sentence, *augmenter.variants(sentence, factor - 1)])
    sentences = [(note_id, *sentence) for note_id, text in texts.items() for sentence in sentences_of(text)]
    rows = [
        (note_id, start, end, *version)
        for note_id, start, end, sentence in sentences
        for version in enumerate(versions(sentence))
    ]
    return len(sentences), write_rows(results, piece, rows, SCHEMA) - len(sentences)


def _augment_pairs(augmenter: Augmenter, factor: int, piece: tuple[Pairs, Location]) -> int:
    """Writes the piece's file, and counts the copies that differ from their original and from each other."""
    pairs, file = piece
    grown = augmenter.augment_pairs(pairs, factor)
    file.write_text(format_pairs(grown))
    return sum(len(set(grown.texts[start : start + factor])) - 1 for start in range(0, len(grown.texts), factor))
