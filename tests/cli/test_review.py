import json

import polars as pl
import pytest

import tagwright as tw

SENTENCE = "the\tD\ndog\tN\nruns\tV\n\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.tsv").write_text(SENTENCE * 20 + SENTENCE.replace("N", "V") + SENTENCE * 2000)
    (tmp_path / "new.txt").write_text("the dog runs\n\nthe fox runs\n")
    assert cli("train", "gold.tsv", "--method", "baseline", "-o", "m.model").status == 0
    return tmp_path


def correct(label):
    pl.read_csv("sheet.csv").with_columns(correction=pl.lit(label)).write_csv("sheet.csv")


def test_review_correct_merge_train(cli):
    first = cli("review", "new.txt", "-m", "m.model", "-o", "sheet.csv", "--json")
    figures = json.loads(first.out)
    assert figures["accepted_share"] == pytest.approx(5 / 6)
    assert 0.8 < figures["estimated_accuracy"] < 0.95 < figures["threshold"]
    assert "--merge sheet.csv" in first.err
    assert "the [fox] runs" in cli("review", "new.txt", "-m", "m.model").out
    correct("n")
    assert cli("review", "new.txt", "-m", "m.model", "--merge", "sheet.csv", "-o", "fixed.tsv").status == 0
    assert tw.train(tw.read("fixed.tsv"), method="baseline").tag([["the", "fox"]]) == [["D", "N"]]


def test_audit_and_merge_change_only_the_corrected_line(cli, folder):
    found = cli("audit", "gold.tsv", "--method", "baseline", "-o", "sheet.csv")
    assert "line 82  V      N" in found.out
    cases = json.loads(cli("audit", "gold.tsv", "--method", "baseline", "--json").out)["cases"]
    assert [case["line"] for case in cases] == [82]
    correct("N")
    assert cli("audit", "gold.tsv", "--merge", "sheet.csv").out == SENTENCE * 2021


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("-o sheet.csv", "has corrections"),
        ("--merge sheet.csv -o sheet.csv", "one of the inputs"),
        ("--merge sheet.csv -o new.txt", "one of the inputs"),
        ("--merge sheet.csv --json", "Leave out --json"),
        ("-o out.conllu", "End its name in .xlsx"),
        ("--precision 99", "such as 0.99"),
    ],
)
def test_mistakes_lose_nothing(cli, folder, arguments, complaint):
    cli("review", "new.txt", "-m", "m.model", "-o", "sheet.csv")
    correct("N")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    finished = cli("review", "new.txt", "-m", "m.model", *arguments.split())
    assert (finished.status, complaint in finished.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
