from pathlib import Path
from xml.etree import ElementTree

import pytest

import tagwright as tw


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        *((name, "</script>") for name in ("sankey", "tree", "confusion")),
        ("slices", "Training frequency"),
        ("calibration", "Confidence"),
        ("coverage", "Precision"),
        ("ranking", "<i>model</i>"),
    ],
)
def test_each_chart_draws_without_a_browser(tagged, tmp_path, name, shown):
    getattr(tagged.charts, name)().save(tmp_path / "chart.svg")
    assert shown in "".join(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())


@pytest.mark.parametrize(("ending", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_other_formats(compared, tmp_path, ending, magic):
    compared.charts["c"].sankey("errors").save(tmp_path / f"chart.{ending}")
    assert (tmp_path / f"chart.{ending}").read_bytes().startswith(magic)


def test_the_curves_by_brute_force(tagged):
    decisions = tagged.outcomes.select("confidence", "tp").rows()
    for point in tagged.charts.coverage().spec["data"]["values"]:
        kept = sorted(decisions, reverse=True)[: point["opens"]["count"]]
        assert point["x"] == pytest.approx(len(kept) / len(decisions))
        assert point["y"] == pytest.approx(sum(right for _, right in kept) / len(kept))
    for point in tagged.charts.calibration().spec["data"]["values"]:
        near = [row for row in decisions if min(int(10 * row[0]), 9) == int(10 * point["x"] + 1e-9)]
        assert (point["x"], point["y"]) == pytest.approx(
            [sum(c) / len(near) for c in zip(*near, strict=True)]
        )


def test_a_chart_that_cannot_be_drawn_says_why(compared):
    for draw in (compared.charts.calibration, lambda: compared.charts.sankey("rules")):
        with pytest.raises(tw.TagwrightError, match="evidence=True"):
            draw()
    with pytest.raises(tw.TagwrightError, match="span length"):
        compared.charts.slices("colour")


def test_the_example_notebook_runs_and_shows_its_charts(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(Path(__file__).parents[2] / "examples" / "trace_errors.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/svg+xml" in output for output in outputs) == 5
    assert {path.name for path in tmp_path.iterdir()} == {"crane.html", "flows.pdf"}
