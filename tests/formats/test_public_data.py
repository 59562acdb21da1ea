import polars as pl
import pytest

import tagwright as tw
from tagwright.files import read_bytes

SIZES = {
    "formats/conll2003_iob1_sec.txt": (170, 7560, "ner"),
    "formats/conll_iob1_wikigold.txt": (308, 7370, "ner"),
    "formats/iobes_ncbi_disease.tsv": (287, 7178, "ner"),
    "formats/bilou_ewt.tsv": (300, 3585, "ner"),
    "formats/hf_wnut17.jsonl": (300, 4447, "ner"),
    "formats/prodigy_fashion_brands.jsonl": (85, 3532, "ner"),
    "formats/brown_ca01.txt": (98, 2242, "tag"),
    "formats/word_underscore_tag_masc.txt": (252, 6801, "tag"),
    "formats/treetagger_vertical_gum.xml": (41, 1071, "tag"),
    "formats/conllu_mwt_empty_nodes.conllu": (50, 1679, "upos"),
    # 138 sentences end in EndOfSentence, and the file stops in one more.
    "formats/hipe2022_ajmc_en.tsv": (139, 3476, "ne-coarse-lit"),
    "formats/germeval2014.tsv": (248, 4533, "ner"),
    "pos/en_ewt/test.conllu.gz": (2077, 25094, "upos"),
    "ner/en_ewt/test.iob2.gz": (2077, 25097, "ner"),
    "ner/wnut17/train.conll.gz": (3394, 62730, "ner"),
    "ner/wnut17/submissions/arcada.txt.gz": (1287, 23394, "ner"),
    "ner/en_btc/dev.conll.gz": (1001, 15027, "ner"),
    "ner/la_herodotos/Ovid.crf.gz": (2435, 17562, "ner"),
    "ner/sunoikisis/article_446_date_aut.iob": (1, 1789, "ner"),
}


@pytest.mark.parametrize("name", SIZES)
def test_a_file_has_its_size_and_its_labels_can_be_replaced_and_restored(data, tmp_path, name):
    corpus = tw.read(data / name)
    layer = corpus.usual_layer
    assert (corpus.sentence_count, len(corpus), layer) == SIZES[name]
    tw.write(
        corpus.with_layer(layer, corpus.tokens[layer].shift(1).fill_null(strategy="backward")),
        tmp_path / "out",
    )
    changed = tw.read(tmp_path / "out", label_names=data / "formats/hf_wnut17.labels.json")
    assert not changed.tokens[layer].equals(corpus.tokens[layer])
    tw.write(changed.with_layer(layer, corpus.tokens[layer]), tmp_path / "out")
    restored = tw.read(tmp_path / "out", label_names=data / "formats/hf_wnut17.labels.json")
    assert restored.tokens.equals(corpus.tokens)
    # Prodigy's spans have further fields, which go when a span does.
    assert "prodigy" in name or (tmp_path / "out").read_bytes() == read_bytes(data / name)


def test_doccano_has_the_entities_of_the_same_sentences_in_columns(data):
    def mentions(name):
        corpus = tw.read(data / "formats" / name)
        assert corpus.sentence_count == 300
        return [("".join(corpus.words[start:end]), label) for start, end, label in corpus.table("ner").rows()]

    assert mentions("doccano_ewt.jsonl") == mentions("bilou_ewt.tsv")


def test_every_brat_span_is_read(data):
    corpus = tw.read(data / "formats/brat_ncbi_disease")
    assert (len(corpus.documents), corpus.table("ner").filter(pl.col("label") == "Disease").height) == (
        20,
        226,
    )
