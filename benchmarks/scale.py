"""Peak memory and rate of the commands that stream: python benchmarks/scale.py [TOKENS] [--memory-only]

The input is EWT's training set, repeated to the size asked for, in one file and in 10,000.
"""

import argparse
import os
import tempfile
from contextlib import chdir, contextmanager, nullcontext
from itertools import cycle, islice
from pathlib import Path

from harness import TAGWRIGHT, data_folder, measured, seconds

import tagwright as tw

FILES = 10_000


def write_inputs(train, tokens, folder):
    """Writes words.tsv, gold.tsv, text.txt and the folder many. Returns the tokens in each."""
    copies = max(round(tokens / len(train)), 1)
    words, tags = train.to_lists(), train.to_lists("upos")
    rows = ["".join(f"{word}\n" for word in sentence) + "\n" for sentence in words]
    gold = ["".join(map("{}\t{}\n".format, *pair)) + "\n" for pair in zip(words, tags, strict=True)]
    text = [" ".join(sentence) + "\n\n" for sentence in words]
    for name, sentences in (("words.tsv", rows), ("gold.tsv", gold), ("text.txt", text)):
        with (folder / name).open("wb") as file:
            file.writelines(["".join(sentences).encode()] * copies)
    (folder / "many").mkdir()
    stream, total = cycle(gold), copies * len(gold)
    for number in range(FILES):
        share = total * (number + 1) // FILES - total * number // FILES
        (folder / "many" / f"{number}.tsv").write_bytes("".join(islice(stream, share)).encode())
    return copies * len(train)


def rustling_rate(train):
    from peers import rustling

    sentences = train.to_lists()
    tag = rustling(sentences, train.to_lists("upos"))
    return len(train) / seconds(lambda: tag(sentences))


JOBS = (
    "tag words.tsv -m upos.model -o tagged.tsv",
    "score gold.tsv tagged.tsv",
    "score gold.tsv tagged.tsv -m upos.model",
    "count gold.tsv",
    "convert gold.tsv out.conllu",
    "tag text.txt -m upos.model -o tagged.tsv",
    "count text.txt -m en-ner",
    "tag many -m upos.model -o out/",
    "tag many -m upos.model -o tagged.tsv",
    "tag many -o tagged.tsv",
    "score many -m upos.model",
    "count many -m en-ner",
    "convert many out.conllu",
    "tag words.tsv -m upos.model -o tagged.tsv --scheduler ADDRESS",
    "tag many -m upos.model -o shared/ --scheduler ADDRESS",
)


@contextmanager
def two_workers():
    """A Dask scheduler's address. Each host is named, or Dask would look for its own on the network."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        yield cluster.scheduler_address


def main(tokens=10_000_000, memory_only=False, only=None):
    train = tw.read(data_folder() / "pos/en_ewt/train.conllu.gz")
    peer = None if memory_only else rustling_rate(train)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = tw.train(train, layer="upos")
        model.save(folder / "upos.model")
        model.tag(train)  # Compiling happens once, so it is not measured.
        tokens = write_inputs(train, tokens, folder)
        print(f"\n## Streaming {tokens:,} tokens on {os.cpu_count()} cores; `many` is {FILES:,} files\n")
        print("| Command | Peak memory | Busy cores | Tokens/s | To rustling in memory |")
        print("| --- | ---: | ---: | ---: | ---: |")
        for job in JOBS if only is None else [JOBS[number - 1] for number in only]:
            with chdir(folder), two_workers() if "ADDRESS" in job else nullcontext("") as address:
                taken, peak, cores = measured([*TAGWRIGHT, *job.replace("ADDRESS", address).split()])
            speed = f"{tokens / taken:,.0f} | {tokens / taken / peer:.2f}x" if peer else " | "
            print(f"| `{job}` | {peak:.0f} MB | {cores:.1f} | {speed} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokens", nargs="?", type=float, default=1e7)
    parser.add_argument("--memory-only", action="store_true")
    parser.add_argument("--only", nargs="+", type=int, help="the jobs to run, counted from 1")
    main(**vars(parser.parse_args()))
