"""Answer keys: `<answer>` elements, `instance sense...` lines, or Senseval's `word instance sense...`."""

import re
from dataclasses import replace
from html import escape
from pathlib import Path

import polars as pl

from tagwright.corpus import Corpus, document_table
from tagwright.errors import TagwrightError, quote
from tagwright.files import FilePath, read_text
from tagwright.formats.senses import markup
from tagwright.formats.senses.instances import assemble, instances

_ANSWER = re.compile(r"<answer\s[^<>]*\bsenseid\s*=", re.IGNORECASE)
_KEY_NAME = re.compile(r"\.(?:key|ans)(?:\.txt)?(?:\.gz)?$")
# An instance of the framework (d000.s000.t000), or a lexical sample's word followed by one of its instances.
_KEY_ROW = re.compile(r"(?:\S+\s+)?\S*d\d+\.s\d+\.t\d+\s+\S|([^\s.]+)[.-][nvarj]\s+\1\.\S+\s+\S")
_WEIGHT = r"/[0-9.]+$"
_WORD_CLASSES = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}


def resembles(name: str, rows: list[str]) -> bool:
    if _KEY_NAME.search(name):
        return True
    return sum(bool(_ANSWER.match(row) or _KEY_ROW.match(row)) for row in rows) > 0.6 * len(rows)


def read(text: str, name: str) -> Corpus:
    """A token per instance, whose word is the instance's id."""
    answers, notes = _answers(text, name)
    firsts = answers.unique("instance", keep="first", maintain_order=True).with_row_index("start")
    tokens = firsts.select("line", document=0, sentence="start", word="instance")
    table = answers.drop("target").join(
        firsts.select("instance", "start", "target", end=pl.col("start") + 1),
        "instance",
        maintain_order="left",
    )
    corpus = assemble(
        tokens.select("document", "sentence", "word", "line"),
        document_table([None], name),
        table,
        "sense-key",
    )
    return replace(corpus, notes=tuple(notes))


def write(corpus: Corpus, layer: str) -> str:
    """Senseval's data gets `<answer>` elements, as its ids may hold spaces; other data gets plain lines."""
    table = corpus.table(layer)
    if table["instance"].has_nulls():
        raise TagwrightError(
            "a key names each instance by its id, and these have none. Write them as senseval or wsd instead."
        )
    spaced = table.select(pl.any_horizontal(pl.col("instance", "label").str.contains(r"\s")).any()).item()
    if spaced or (corpus.source is not None and corpus.source.format == "senseval"):
        rows = (answer_element(case.id, sense) for case in instances(corpus, layer) for sense in case.senses)
    else:
        rows = (f"{case.id} {' '.join(case.senses)}" for case in instances(corpus, layer) if case.senses)
    return "".join(f"{row}\n" for row in rows)


def answer_element(instance: str | None, sense: str) -> str:
    named = "" if instance is None else f' instance="{escape(instance)}"'
    return f'<answer{named} senseid="{escape(sense)}"/>'


def answered_from(key: FilePath, cases: pl.DataFrame, name: str) -> tuple[pl.DataFrame, list[str]]:
    """The instances of the file `name` with their labels from a key, and notes on what does not pair up."""
    if cases["instance"].has_nulls():
        raise TagwrightError(
            "a key needs every instance to have an id of its own, and some here lack one.", name
        )
    answers, notes = _answers(read_text(key), str(key))
    strays = answers.join(cases, "instance", how="anti", maintain_order="left")
    if len(strays):
        first, line = quote(strays["instance"][0]), strays["line"][0]
        if len(strays) == len(answers):
            message = f"the instance {first} is not in {name}, nor is any other. Give that file's own key."
            raise TagwrightError(message, key, line)
        count = strays["instance"].n_unique()
        notes.append(
            f"{key}:{line}: {count:,} of the key's instances are not in {name}; the first is {first}."
        )
    table = cases.join(
        answers.select("instance", "label"), "instance", how="left", maintain_order="left_right"
    )
    if len(bare := table.filter(pl.col("label").is_null())):
        notes.append(
            f"{key}: {len(bare):,} instances have no answer; the first is {quote(bare['instance'][0])}."
        )
    return table, [f"{name}: the senses are from the key {key}.", *notes]


def key_beside(name: str) -> Path | None:
    """The one file beside the data that is named as its gold key: never a system's answers."""
    path = Path(name)
    stem = re.sub(r"(?i)(\.data)?(\.xml)?(\.gz)?$", "", path.name)
    names = [f"{stem}.gold.key.txt", f"{stem}.gold.key"]
    if stem.endswith(("-test", "_test", ".test")):
        names.append(f"{stem.removesuffix('test')}answers.txt")
    found = [key for each in names for end in ("", ".gz") if (key := path.parent / f"{each}{end}").is_file()]
    return found[0] if len(found) == 1 else None


def _answers(text: str, name: str) -> tuple[pl.DataFrame, list[str]]:
    """A row per `instance` and `label`, with its `line` and, where it can be told, its `target`."""
    rows = pl.Series("row", text.splitlines(), pl.String).to_frame().with_row_index("line", offset=1)
    rows = rows.with_columns(pl.col("row").str.replace("!!.*", "").str.strip_chars()).filter(
        pl.col("row") != ""
    )
    if rows.is_empty():
        raise TagwrightError("the key holds no answers.", name)
    answers = _elements(text, name) if _ANSWER.search(text) else _fields(rows, name)
    notes = []
    label = pl.col("label")
    # Only Senseval's layout, which is the one that names the target, has weights.
    if not answers["target"].has_nulls() and answers["label"].str.contains(_WEIGHT).any():
        answers = answers.with_columns(label.str.replace(_WEIGHT, ""))
        notes.append(f"{name}: the senses' weights are ignored: an instance's answers count equally.")
    word_class = label.str.extract(r"%([1-5]):").replace_strict(_WORD_CLASSES, default=None)
    from_sense = label.str.extract(r"^(.+)%") + "." + word_class
    from_id = pl.col("instance").str.extract(r"^([^.]+[-.][nvarj])\.")
    answers = answers.with_columns(target=pl.coalesce("target", from_id, from_sense))
    return answers.unique(["instance", "label"], keep="first", maintain_order=True), notes


def _elements(text: str, name: str) -> pl.DataFrame:
    pieces = markup.cut(text).filter(pl.col("markup").str.contains(r"(?i)^<answer\b"))
    answers = pieces.select(
        "line",
        instance=markup.attribute(pieces["markup"], "instance"),
        label=markup.attribute(pieces["markup"], "senseid"),
        target=pl.lit(None, pl.String),
    )
    broken = [
        *answers.filter(pl.col("instance").is_null())["line"],
        *(n for n, row in enumerate(text.split("\n"), 1) if "<answer" in row and ">" not in row),
    ]
    if broken:
        message = 'this answer is incomplete. Write it as <answer instance="..." senseid="..."/>.'
        raise TagwrightError(message, name, min(broken))
    return answers


def _fields(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    rows = rows.filter(~pl.col("row").str.contains(r"^#\s")).with_columns(
        fields=pl.col("row").str.extract_all(r"\S+")
    )
    if not (rows["fields"].list.len() > 1).any():
        raise TagwrightError("no row here has an instance's id and then its sense.", name, 1)
    fields = pl.col("fields").list
    first, second = fields.first(), fields.get(1, null_on_oob=True)
    # In Senseval's layout an instance's id starts with its word, or with its text's name.
    word_first = (second.str.starts_with(first.str.replace(r"[-.][nvarj]$", "")) & (fields.len() > 2)).mean()
    repeats = (fields.len() > 2).all() & (first.n_unique() * 2 <= pl.len())
    skip = int(rows.select((word_first > 0.5) | repeats).item())
    if len(short := rows.filter(fields.len() <= skip)):
        message = f"expected a word, an instance's id and its senses, and found {quote(short['row'][0])}."
        raise TagwrightError(message, name, short["line"][0])
    target = first if skip else pl.lit(None, pl.String)
    answers = rows.select("line", instance=fields.get(skip), label=fields.slice(skip + 1), target=target)
    return answers.explode("label", empty_as_null=True)
