"""Finding a model by its built-in name or its file."""

from pathlib import Path

from tagwright.errors import TagwrightError
from tagwright.files import FilePath, read_bytes
from tagwright.taggers.base import Tagger
from tagwright.taggers.model_file import is_model, unpack

ENGLISH_MODELS = ("en-upos", "en-xpos", "en-ner")
PATTERN_MODELS = ("capitals", "dates")
BUILT_IN_FOLDER = Path(__file__).parent.parent / "models"


def load(model: FilePath | Tagger) -> Tagger:
    """A built-in model by its name, a saved model, or a file of names and regular expressions."""
    if isinstance(model, Tagger):
        return model
    if model in PATTERN_MODELS:
        from tagwright.taggers.patterns import built_in

        return built_in(str(model))
    if model in ENGLISH_MODELS:
        model = BUILT_IN_FOLDER / f"{model}.model"
    if not Path(model).exists():
        names = ", ".join(ENGLISH_MODELS + PATTERN_MODELS)
        raise TagwrightError(f"there is no such model. Give a model file, or one of: {names}.", model)
    data = read_bytes(model)
    if is_model(data):
        return unpack(data, str(model))
    from tagwright.taggers.patterns import read_patterns

    return read_patterns(data, str(model))
