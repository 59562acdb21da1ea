"""Training data as the rule lists and the sense classifier take it: contexts, each with a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tagwright.arrays import Ints, dictionary_code
from tagwright.errors import TagwrightError, quote
from tagwright.taggers.base import Examples, Tagger
from tagwright.taggers.loading import load
from tagwright.taggers.rules.contexts import Contexts
from tagwright.taggers.rules.features import Features
from tagwright.taggers.rules.templates import Template, parse_templates
from tagwright.taggers.senses.targets import Targets

_POS_LAYERS = ("pos", "xpos", "upos")


@dataclass(frozen=True, eq=False)
class Material:
    """labels: for each place in `contexts`, an index into `tags`, or -1 where it has no label."""

    features: Features
    contexts: Contexts
    labels: Ints
    tags: list[str]

    @classmethod
    def prepare(
        cls,
        examples: Examples,
        usual: str,
        asked: Sequence[str] | None = None,
        window: int = 0,
        pos_model: Tagger | None = None,
    ) -> Self:
        """`usual` are the templates to use if none are `asked` for, less those that the data cannot fill."""
        pos = _pos_source(examples, pos_model)
        templates = parse_templates(usual if asked is None else asked, window)
        if asked is None and (pos is None or (examples.kind != "senses" and pos_model is None)):
            templates = [template for template in templates if not template.uses("pos")]
        _check(templates, examples, pos)
        pos = pos if any(template.uses("pos") for template in templates) else None
        corpus = examples.corpus
        if examples.kind == "senses":
            targets, places, senses = Targets.learn(corpus, examples.layer)
            return cls(
                *Features.learn(templates, corpus, None, targets, places, pos), *dictionary_code(senses)
            )
        tags = dictionary_code(corpus.tokens[examples.layer])
        return cls(*Features.learn(templates, corpus, tags, pos=pos), *tags)

    @property
    def frequencies(self) -> Ints:
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.tags))

    def settings(self, method: str, **others: Any) -> dict[str, Any]:
        pos = self.features.pos
        return {
            "method": method,
            "templates": [template.name for template in self.features.templates],
            "pos": "its own tagger" if isinstance(pos, Tagger) else pos,
            **others,
        }


def _pos_source(examples: Examples, pos_model: Tagger | None) -> Tagger | str | None:
    if pos_model is not None:
        tagger = load(pos_model)
        if tagger.kind != "tags":
            raise TagwrightError(
                f"the part-of-speech model must tag every word, and this one gives {tagger.kind}."
            )
        return tagger
    corpus = examples.corpus
    usable = (name for name in _POS_LAYERS if name in corpus.layers and name != examples.layer)
    return next((name for name in usable if corpus.tokens[name].null_count() < len(corpus)), None)


def _check(templates: Sequence[Template], examples: Examples, pos: Tagger | str | None) -> None:
    for template in templates:
        if template.uses("pos") and pos is None:
            raise TagwrightError(
                f"the template {quote(template.name)} needs parts of speech, and the data has none. "
                "Name a tagger with --pos-model, such as en-xpos."
            )
        if template.uses("tag") and examples.kind == "senses":
            raise TagwrightError(
                f"the template {quote(template.name)} reads earlier tags, and the words before a target have "
                "no senses. For parts of speech, write pos instead of tag."
            )
