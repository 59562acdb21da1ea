"""Finding a model by its built-in name or its file."""

from pathlib import Path

from tagwright.errors import TagwrightError
from tagwright.files import FilePath, read_bytes
from tagwright.taggers.base import Tagger
from tagwright.taggers.model_file import unpack

ENGLISH_MODELS = ("en-upos", "en-xpos", "en-ner")
BUILT_IN_FOLDER = Path(__file__).parent.parent / "models"


def load(model: FilePath) -> Tagger:
    """A built-in model by its name, or the model in a file."""
    if model in ENGLISH_MODELS:
        model = BUILT_IN_FOLDER / f"{model}.model"
    if not Path(model).exists():
        names = ", ".join(ENGLISH_MODELS)
        raise TagwrightError(f"there is no such model. Give a model file, or one of: {names}.", model)
    return unpack(read_bytes(model), str(model))
