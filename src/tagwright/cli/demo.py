"""`tagwright demo`."""

from pathlib import Path

from tagwright import formats, scoring, taggers

SAMPLES = Path(__file__).parent.parent / "samples"

_NEXT_STEPS = """\
Try next:
  tagwright tag letter.txt                      label your own English text
  tagwright explain -m en-upos --text "Book a room."
  tagwright train train.conllu -o my.model      learn any language or tag set
  tagwright score test.conllu -m my.model       see how good that model is
  tagwright score gold.tsv predicted.tsv        or score any other tagger's output"""


def demo() -> None:
    """Tag and score a small bundled sample. It needs no network and no data of yours.

    Example: `tagwright demo`
    """
    sample = formats.read(SAMPLES / "voyage.tsv")
    print(
        f"The sample is a made-up story of {len(sample)} words. Its reference labels are model-labelled:\n"
        "a language model wrote them, apart from these taggers. It shows the tool, and is no benchmark."
    )
    for title, name in (("Parts of speech", "en-upos"), ("Named entities", "en-ner")):
        model = taggers.load(name)
        tagged = model.tag(sample)
        first = zip(tagged.to_lists()[0], tagged.to_lists(model.layer)[0], strict=True)
        print(f"\n== {title} ==\n")
        print(" ".join(f"{word}/{label}" for word, label in first), end="\n\n")
        print(scoring.score(sample, tagged, layer=model.layer).render(show=["mistakes"]))
    print(f"\n{_NEXT_STEPS}")
