"""Every command and its Python entry point beside `glue.py`, on a small and a large input."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import TAGWRIGHT, data_folder, process_seconds, seconds
from peers import train_crfsuite

import tagwright as tw

SMALL_SENTENCES = 20
# The peer of each command that has another name there, or none.
PEERS = {"cross-validate": "audit", "explain": None}


def jobs(gold, tagged, model, model_path, folder):
    """Each command's arguments, and the same work in Python on what is already read."""
    corpus, output = tw.read(gold), tw.read(tagged)
    return {
        "train": ([gold, "-o", folder / "new.model"], partial(tw.train, corpus)),
        "tag": ([gold, "-m", model_path, "-o", folder / "out.conllu"], partial(model.tag, corpus)),
        "score": ([gold, tagged], lambda: str(tw.score(corpus, output))),
        "compare": ([gold, tagged], lambda: str(tw.compare(corpus, output))),
        "cross-validate": ([gold], lambda: str(tw.cross_validate(corpus))),
        "explain": (["-m", model_path, gold], partial(model.explain, corpus)),
        "review": ([gold, "-m", model_path], lambda: str(tw.review(corpus, model))),
        "audit": ([gold], lambda: str(tw.audit(corpus))),
        "count": ([gold, "--layer", "upos"], lambda: tw.count(corpus, layer="upos").to_dict()),
        "convert": ([gold, folder / "out.tsv"], partial(tw.write, corpus, folder / "out.tsv")),
    }


def glue_seconds(job, files, repeats):
    """The peer's time for the work alone, and for its whole process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, Path(__file__).with_name("glue.py"), job, *files]
        work = float(subprocess.run(command, check=True, capture_output=True).stdout)
        times.append((work, time.perf_counter() - start))
    return [min(each) for each in zip(*times, strict=True)]


def cell(ours, theirs):
    return f"{ours:.3g} s" + (f", {theirs / ours:.3g}x" if theirs else "")


def main():
    large = tw.read(data_folder() / "pos/en_gum_open/train.conllu.gz")
    small = large.take(np.arange(SMALL_SENTENCES))
    training, cells = tw.read(data_folder() / "pos/en_ewt/train.conllu.gz"), {}
    with tempfile.TemporaryDirectory() as scratch:
        folder, model = Path(scratch), tw.train(training)
        gold, tagged, model_path = folder / "gold.conllu", folder / "tagged.conllu", folder / "ewt.model"
        model.save(model_path)
        train_crfsuite(training.to_lists(), training.to_lists("upos"), folder / "ewt.crfsuite")
        for corpus, repeats in ((small, 3), (large, 1)):
            tw.write(corpus, gold)
            tw.write(model.tag(corpus), tagged)
            peers = {None: (None, None)}
            for name, (arguments, call) in jobs(gold, tagged, model, model_path, folder).items():
                if (peer := PEERS.get(name, name)) not in peers:
                    their_model = folder / ("new.crfsuite" if name == "train" else "ewt.crfsuite")
                    peers[peer] = glue_seconds(peer, [gold, tagged, their_model, folder / "out"], repeats)
                times = seconds(call, 3), process_seconds([*TAGWRIGHT, name, *arguments], repeats)
                cells.setdefault(name, []).extend(map(cell, times, peers[peer]))
    imports = process_seconds([sys.executable, "-c", "import polars"])
    print(f"\n## Every command, and its speed-up over glue code; importing Polars takes {imports:.2f} s\n")
    print(f"| Job | Python, {len(small)} tokens | Command | Python, {len(large):,} tokens | Command |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, own in cells.items():
        print(f"| `{name}` |", *(f"{text} |" for text in own))


if __name__ == "__main__":
    main()
