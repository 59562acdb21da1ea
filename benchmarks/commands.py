"""Every command and its Python entry point, on a small and a large input that nothing was tuned to."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import TAGWRIGHT, data_folder, process_seconds, seconds

import tagwright as tw

SMALL_SENTENCES = 20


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


def main():
    large = tw.read(data_folder() / "pos/en_gum_open/train.conllu.gz")
    small = large.take(np.arange(SMALL_SENTENCES))
    model, cells = tw.train(tw.read(data_folder() / "pos/en_ewt/train.conllu.gz")), {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        gold, tagged, model_path = folder / "gold.conllu", folder / "tagged.conllu", folder / "ewt.model"
        model.save(model_path)
        for corpus, repeats in ((small, 3), (large, 1)):
            tw.write(corpus, gold)
            tw.write(model.tag(corpus), tagged)
            for name, (arguments, call) in jobs(gold, tagged, model, model_path, folder).items():
                times = seconds(call, repeats), process_seconds([*TAGWRIGHT, name, *arguments], repeats)
                cells.setdefault(name, []).extend(times)
    imports = process_seconds([sys.executable, "-c", "import polars"])
    print(f"\n## Every command, in seconds; importing Polars takes {imports:.2f}\n")
    print(f"| Job | Python, {len(small)} tokens | Command | Python, {len(large):,} tokens | Command |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, times in cells.items():
        print(f"| `{name}` |", *(f"{time:.3g} |" for time in times))


if __name__ == "__main__":
    main()
