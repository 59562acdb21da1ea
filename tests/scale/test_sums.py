"""`score` and `count` give in blocks what they give in memory."""

import json
from dataclasses import replace

import polars as pl
import pytest

import tagwright as tw
from tagwright.workflows.scoring import score_files


@pytest.fixture(scope="module")
def folder(tmp_path_factory, corpus, make, models):
    """Gold labels, and two systems' output in other formats, whose blocks end elsewhere."""
    folder = tmp_path_factory.mktemp("scoring")
    tw.write(corpus, folder / "gold.conllu")
    tw.write(make(300, seed=1), folder / "train.tsv")
    tagged = corpus
    for path in models.values():
        tagged = tw.load(path).tag(tagged)
    tw.write(tagged, folder / "one.tsv")
    slips = {"upos": {"DET": "NOUN"}, "ner": {"I-PER": "B-PER", "B-LOC": "I-ORG"}}
    sometimes = pl.int_range(pl.len()) % 7 == 0
    noisy = [pl.when(sometimes).then(pl.col(name).replace(slips[name])).otherwise(name) for name in slips]
    tw.write(replace(corpus, tokens=corpus.tokens.with_columns(noisy)), folder / "two.jsonl")
    return folder


@pytest.mark.parametrize("layer", ["upos", "ner"])
@pytest.mark.parametrize("options", [[], ["--json", "--show", "intervals,baseline"]])
def test_several_systems(same, folder, layer, options):
    files = [folder / name for name in ("gold.conllu", "one.tsv", "two.jsonl")]
    same("score", *files, "--layer", layer, "--train", folder / "train.tsv", "--resamples", 200, *options)


def test_a_model_with_chosen_and_renamed_labels(same, folder, models):
    options = ["--labels", "PLACE,PER,NONE", "--map", "LOC=PLACE,XX=Y", "--show", "modes", "--json"]
    assert "PLACE" in same("score", folder / "gold.conllu", "-m", models["ner"], *options).out


def test_the_last_two_columns(same, corpus, tmp_path):
    guess = corpus.tokens["ner"].replace("I-LOC", "O")
    tw.write(corpus.with_layer("predicted", guess), tmp_path / "both.tsv")
    same("score", tmp_path / "both.tsv")


@pytest.mark.parametrize("fault", ["word", "short", "long"])
def test_other_words_are_refused_at_their_line(cli, in_blocks, folder, tmp_path, fault):
    lines = (folder / "one.tsv").read_text().splitlines(True)
    changed = {"word": [*lines[:15000], "x\tNOUN\tO\n", *lines[15000:]], "short": lines[:15000]}
    (tmp_path / "other.tsv").write_text("".join(changed.get(fault, [*lines, "x\tNOUN\tO\n"])))
    expected = cli("score", folder / "gold.conllu", tmp_path / "other.tsv")
    with in_blocks():
        found = cli("score", folder / "gold.conllu", tmp_path / "other.tsv")
    assert found.status == 2
    assert found.err.splitlines()[-1].split(". Tag")[0] == expected.err.splitlines()[-1].split(". They")[0]


def test_other_tokens_and_lists_of_mistakes_are_scored_whole(same, folder, tmp_path):
    head, _, tail = (folder / "one.tsv").read_text().rpartition("Then\tADV\tO\n")
    (tmp_path / "recut.tsv").write_text(head + "Th\tADV\tO\nen\tADV\tO\n" + tail)
    assert "tokenised" in same("score", folder / "gold.conllu", tmp_path / "recut.tsv", whole=True).err
    same("score", folder / "gold.conllu", folder / "one.tsv", "--show", "mistakes", whole=True)


@pytest.mark.parametrize("layer", ["upos", "ner"])
@pytest.mark.parametrize("options", [[], ["--json", "--show", "confusion,confusions,known,evidence"]])
def test_confusions_and_evidence(same, folder, models, layer, options):
    assert "rule" in same("score", folder / "gold.conllu", "-m", models[layer], *options).out


@pytest.fixture(scope="module")
def late(tmp_path_factory, corpus):
    """Files whose first blocks mislead: about their scheme, their kind, or their having labels at all."""
    folder, token, ner = tmp_path_factory.mktemp("late"), pl.int_range(pl.len()), pl.col("ner")
    early, iob1 = token < 0.7 * len(corpus), tw.convert(corpus, scheme="IOB1").tokens["ner"]
    bare = ner.str.replace("^[BI]-", "")
    columns = {
        "iob2": ner,
        "iob1": pl.when(early).then(ner.str.replace("^B", "I")).otherwise(iob1),
        "bioes": pl.when(early).then(ner).otherwise(tw.convert(corpus, scheme="BIOES").tokens["ner"]),
        "unlabelled": pl.when(~early).then(ner),
        "bare": pl.when(token < 0.3 * len(corpus)).then("upos").otherwise(bare),
    }
    for name, column in columns.items():
        rows = corpus.tokens.select("sentence", "word", ner=column)
        rows.write_csv(folder / f"{name}.tsv", separator="\t", quote_style="never")
    return folder


@pytest.mark.parametrize("gold", ["iob2", "iob1", "bioes", "unlabelled"])
@pytest.mark.parametrize("predicted", ["iob1", "bioes"])
def test_the_whole_decides_the_scheme(same, late, folder, gold, predicted):
    options = ["--train", folder / "train.tsv", "--show", "baseline", "--json"]
    same("score", late / f"{gold}.tsv", late / f"{predicted}.tsv", *options)


def test_spans_are_refused_by_the_scheme_of_the_whole(same, cli, in_blocks, late):
    assert "scheme:IOB1" in same("score", late / "iob1.tsv", late / "iob1.tsv", "--repair", "refuse").out
    arguments = "score", late / "iob2.tsv", late / "bioes.tsv", "--repair", "refuse"
    expected = cli(*arguments).err.splitlines()[-1].partition(" span (")[0]
    with in_blocks():
        assert cli(*arguments).err.splitlines()[-1].startswith(expected)
    assert "not a well-formed BIOES" in expected


@pytest.mark.parametrize("name", ["iob1", "unlabelled", "bare"])
def test_the_whole_decides_what_to_count_and_convert(same, late, name):
    assert json.loads(same("count", late / f"{name}.tsv", "--json").out)["kind"] == "spans"
    same("convert", late / f"{name}.tsv", "-", "--rename", "PER=PERSON")
    same("convert", late / f"{name}.tsv", "-", "--scheme", "BILOU")


def test_the_whole_decides_the_kind_to_score(same, late):
    assert "kind:spans" in same("score", late / "bare.tsv", late / "bare.tsv", whole=True).out


LATE_LAYERS = {
    "late.conllu": ("1\tHi\t_\tINTJ\t_\t_\t_\t_\t_\t_\n\n", "1\tAda\t_\tPROPN\t_\t_\t_\t_\t_\tner=B-PER\n\n"),
    "lists.jsonl": ('{"tokens": ["We", "ran"]}\n', '{"tokens": ["Ada"], "ner_tags": ["B-PER"]}\n'),
    "doccano.jsonl": ('{"text": "We ran home"}\n', '{"text": "Ada ran", "label": [[0, 3, "PER"]]}\n'),
}


@pytest.mark.parametrize("name", LATE_LAYERS)
@pytest.mark.parametrize("late", [True, False])
def test_a_layer_that_only_some_blocks_have(same, cli, in_blocks, models, tmp_path, name, late):
    plain, labelled = LATE_LAYERS[name]
    (path := tmp_path / name).write_text(plain * 6000 + labelled if late else labelled + plain * 6000)
    assert "Ada" in same("count", path, whole=True).out
    assert "PER" in same("score", path, "-m", models["ner"], whole=True).out
    with in_blocks(whole=True):  # The note on how a file was read tells of its first block.
        converted = cli("convert", path, "-", "--to", "csv").out
    assert "B-PER" in converted
    assert converted == cli("convert", path, "-", "--to", "csv").out
    assert "U-PER" in same("convert", path, "-", "--to", "csv", "--scheme", "BILOU", whole=True).out


@pytest.mark.parametrize("layer", ["upos", "ner"])
def test_other_sentence_breaks_and_other_words(same, folder, tmp_path, layer):
    text = (folder / "one.tsv").read_text()
    (tmp_path / "moved.tsv").write_text(text.replace("\n\nThen\tADV\tO\n", "\nThen\tADV\tO\n\n"))
    (tmp_path / "respelt.tsv").write_text(text.replace("café", "cafe"))
    gold, options = folder / "gold.conllu", ["--layer", layer, "--json"]
    assert "breaks differ" in same("score", gold, tmp_path / "moved.tsv", *options).err
    assert "unlike gold's" in same("score", gold, tmp_path / "respelt.tsv", "--by-position", *options).err


def test_a_folder_that_starts_with_unlabelled_files_is_not_half_counted(in_blocks, make, tmp_path):
    tw.write(make(3000), tmp_path / "a.txt", format="text")
    tw.write(make(30), tmp_path / "b.tsv")
    with in_blocks(), pytest.raises(tw.TagwrightError, match=r"a\.txt: it has no layer ner"):
        tw.count(tmp_path)


def test_outcomes_that_were_not_kept_are_not_made_up(in_blocks, folder):
    with in_blocks():
        result = score_files(folder / "gold.conllu", folder / "one.tsv")
    assert result.accuracy == tw.score(tw.read(folder / "gold.conllu"), tw.read(folder / "one.tsv")).accuracy
    with pytest.raises(tw.TagwrightError, match="only sums"):
        result.mistakes()


@pytest.mark.parametrize("name", ["gold.conllu", "one.tsv", "two.jsonl"])
@pytest.mark.parametrize("options", [["--json"], ["--layer", "upos", "--type", "noun"]])
def test_counting_labels(same, folder, name, options):
    same("count", folder / name, *options)


def test_counting_texts(same, in_blocks, make, models, tmp_path):
    for number in range(6):
        tw.write(make(4000 if number == 2 else 300, seed=number), tmp_path / f"{number}.txt", format="text")
    found = same("count", tmp_path, "-m", models["ner"], "--json")
    assert len(json.loads(found.out)["documents"]) == 6
    with in_blocks(whole=True):
        counts = tw.count(tmp_path, models["ner"])
    assert counts.in_context("Rome").equals(tw.count(tmp_path, models["ner"]).in_context("Rome"))
