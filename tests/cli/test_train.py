import json

import pytest

ROWS = """# text = del perro
1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_
1\tde\tde\tADP\t_\t_\t3\tcase\t_\t_
2\tel\tel\tDET\t_\t_\t3\tdet\t_\t_
2.1\tx\t_\t_\t_\t_\t_\t_\t_\t_
3\tperro\tperro\tNOUN\t_\t_\t0\troot\t_\t_

"""


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold.conllu").write_text(ROWS * 3)
    return tmp_path / "gold.conllu"


def test_train_tag_and_score(cli, gold, tmp_path):
    model, bare, tagged = tmp_path / "es.model", tmp_path / "bare.conllu", tmp_path / "tagged.conllu"
    trained = cli("train", gold, "-o", model)
    assert (trained.status, trained.out) == (0, "")
    assert "layer upos (tags, 3 labels) from 9 tokens" in trained.err
    bare.write_text(ROWS.replace("ADP", "_").replace("DET", "_").replace("NOUN", "X") * 3)
    assert cli("tag", bare, "-m", model, "-o", tagged).status == 0
    assert tagged.read_bytes() == gold.read_bytes()
    (system,) = json.loads(cli("score", gold, "-m", model, "--json").out)["systems"]
    assert system["known"] == {"accuracy": 1.0, "support": 9}
    assert system["unknown"] == {"accuracy": None, "support": 0}


def test_the_seed_alone_decides_the_model(cli, gold, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        cli("train", gold, "-o", tmp_path / name, "--seed", seed)
    first, again, other = ((tmp_path / name).read_bytes() for name in "abc")
    assert first == again != other


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "in.conllu: cannot read it"),
        ("", [], "in.conllu: the file is empty"),
        (ROWS + "1\tragged\n", [], "in.conllu:8: "),
        (ROWS, ["--layer", "xpos"], "in.conllu:3: the layer xpos is empty"),
        (ROWS, ["--layer", "colour"], "in.conllu:3: there is no layer 'colour'. Choose from: "),
        (ROWS, ["--epochs", "0"], "epochs must be"),
        (ROWS, ["--window", "3"], "has no option 'window'"),
        (ROWS, ["--language", "Klingonese"], "unknown language"),
    ],
)
def test_bad_input_is_named_and_harms_no_earlier_model(cli, tmp_path, content, options, message):
    if content is not None:
        (tmp_path / "in.conllu").write_text(content)
    (tmp_path / "out.model").write_text("tagwright model\nan earlier one")
    finished = cli("train", tmp_path / "in.conllu", "-o", tmp_path / "out.model", *options)
    assert finished.status == 2
    assert message in finished.err
    assert (tmp_path / "out.model").read_text() == "tagwright model\nan earlier one"
    assert {path.name for path in tmp_path.iterdir()} <= {"in.conllu", "out.model"}


def test_a_model_replaces_no_corpus(cli, gold, tmp_path):
    (tmp_path / "test.conllu").write_text(ROWS * 3)
    for output in (gold, tmp_path / "test.conllu"):
        assert cli("train", gold, "-o", output).status == 2
        assert output.read_text() == ROWS * 3
