"""Reading CoNLL-U beside the conllu package and rustling, and every other reader and writer."""

import gzip
import tempfile
from pathlib import Path

import conllu
import harness
import rustling

import tagwright as tw

# The formats, and a name to write each under.
FORMATS = {
    "conllu": "a.conllu",
    "columns": "a.conll",
    "vertical": "a.vrt",
    "csv": "a.csv",
    "word/tag": "a.txt",
    "jsonl": "a.jsonl",
    "doccano": "doccano.jsonl",
    "prodigy": "prodigy.jsonl",
    "brat": "a.ann",
    "parquet": "a.parquet",
    "xlsx": "a.xlsx",
}


def beside_peers(treebank, repeats):
    harness.heading("Reading CoNLL-U")
    ours = harness.seconds(lambda: tw.read(treebank), repeats)
    job = f"{len(tw.read(treebank)):,} tokens, not gzipped"
    parsed = harness.seconds(lambda: conllu.parse(treebank.read_text(encoding="utf-8")), 1)
    harness.row(job, ours, "conllu", parsed, goal=20)
    harness.row(
        job, ours, "rustling", harness.seconds(lambda: rustling.read_conllu(treebank), repeats), goal=1
    )


def one_format(corpus, format, path, repeats):
    """Seconds to write a corpus afresh, to read it, and to write it back with every label changed."""
    fresh = harness.seconds(lambda: tw.write(corpus, path, format=format), repeats)
    reading = harness.seconds(lambda: tw.read(path), repeats)
    found = tw.read(path)
    tagged = found.with_layer("ner", found.tokens["ner"].reverse())
    return fresh, reading, harness.seconds(lambda: tw.write(tagged, path, format=format), repeats)


def every_format(corpus, folder, repeats):
    print(f"\n## Every format, in million tokens a second, on {len(corpus):,} tokens\n")
    print("| Format | Write | Read | Write back |\n| --- | ---: | ---: | ---: |")
    for number, (format, name) in enumerate(FORMATS.items()):
        times = one_format(corpus, format, folder / f"{number}{name}", 1 if format == "xlsx" else repeats)
        print(f"| {format} |", *(f"{len(corpus) / time / 1e6:.3g} |" for time in times), flush=True)


def main(split="train", copies=5, repeats=3):
    data = harness.data_folder()
    entities = tw.read(data / f"ner/en_ewt/{split}.iob2.gz", columns="index,word,ner")
    one = tw.Corpus.from_words(entities.words, entities.bounds).with_layer("ner", entities.tokens["ner"])
    with tempfile.TemporaryDirectory() as scratch:
        treebank = Path(scratch, "ewt.conllu")
        treebank.write_bytes(gzip.decompress((data / f"pos/en_ewt/{split}.conllu.gz").read_bytes()))
        beside_peers(treebank, repeats)
        every_format(tw.Corpus.concat([one] * copies), Path(scratch), repeats)


if __name__ == "__main__":
    main()
