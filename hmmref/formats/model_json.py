"""Saving and loading models as JSON. Every number and name comes back exactly."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hmmref.chain import MarkovChain
from hmmref.emissions import Categorical, Emission, Gaussian, GaussianMixture, Poisson
from hmmref.errors import InvalidModel
from hmmref.formats import text_json
from hmmref.formats.envelope import Fields, check_fields, read_document, write_document
from hmmref.formats.files import FilePath, Source
from hmmref.model import HMM
from hmmref.text import Segmenter, Tagger

Model = HMM | MarkovChain | Tagger | Segmenter


class Kind(NamedTuple):
    """A class and its saved fields; each is both an attribute and a constructor argument."""

    cls: type[Any]
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()


MODELS = {
    "hmm": Kind(HMM, ("start", "transition", "emission"), ("states", "end")),
    "markov_chain": Kind(MarkovChain, ("start", "transition"), ("states",)),
}
EMISSIONS = {
    "categorical": Kind(Categorical, ("probabilities",), ("symbols", "unknown")),
    "poisson": Kind(Poisson, ("rates",)),
    "gaussian": Kind(Gaussian, ("means", "covariances")),
    "gaussian_mixture": Kind(GaussianMixture, ("weights", "means", "covariances")),
}
# Every other field, "emission" apart, is an array of numbers.
NAME_LISTS, NAMES = {"states", "symbols"}, {"unknown"}


def save(model: Model, path: FilePath) -> None:
    """Write ``model`` to a JSON file. If that fails, a file already there is left as it was.

    Raises ``InvalidModel`` for what would not load back the same: a class of your own, or names
    that are not strings or numbers.
    """
    if type(model) is Tagger or type(model) is Segmenter:
        fields = text_json.describe(model)
    else:
        fields = _describe(model, MODELS)
    if isinstance(model, HMM) and model._columns:
        fields = {"columns": list(model._columns)} | fields
    write_document(path, fields.pop("kind"), fields)


def load(path: Source) -> Model:
    """Read a model written by ``save``, in this release or an earlier one. It runs no code.

    Raises ``InvalidFile`` if the file is malformed, or comes from a newer version of the format.
    """
    builders: dict[str, Callable[[Fields], Model]] = {
        "hmm": _build_hmm,
        "markov_chain": partial(_build, MODELS["markov_chain"]),
    }
    return read_document(path, builders | text_json.BUILDERS)


def load_hmm(source: Source) -> HMM:
    """``load``, except that any other kind of model is refused by name."""
    return read_document(source, {"hmm": _build_hmm})


def _build_hmm(fields: Fields) -> HMM:
    columns = fields.pop("columns", None)
    model: HMM = _build(MODELS["hmm"], fields)
    if columns is None:
        return model
    are_names = isinstance(columns, list) and all(isinstance(name, str) for name in columns)
    if not are_names or model.emission.shape != (len(columns),):
        raise InvalidModel("columns must list a name for each coordinate of the emission's vectors")
    return model._replaced(_columns=tuple(columns))


def _describe(thing: object, kinds: dict[str, Kind]) -> Fields:
    for name, kind in kinds.items():
        if type(thing) is kind.cls:  # a subclass would come back as its parent
            values = {field: getattr(thing, field) for field in kind.optional + kind.required}
            return {"kind": name} | {
                field: _to_json(field, value)
                for field, value in values.items()
                if value is not None
            }
    known = ", ".join(kind.cls.__name__ for kind in kinds.values())
    raise InvalidModel(f"a {type(thing).__name__} cannot be saved; these can: {known}")


def _to_json(field: str, value: Any) -> Any:
    if field == "emission":
        return _describe(value, EMISSIONS)
    if field in NAME_LISTS:
        return _checked_names(field, list(value))
    if field in NAMES:
        return _checked_names(field, [value.item() if isinstance(value, np.generic) else value])[0]
    return np.asarray(value).tolist()


def _build(kind: Kind, fields: Fields) -> Any:
    check_fields(fields, kind.required, kind.optional)
    given = {field: value for field, value in fields.items() if value is not None}
    return kind.cls(**{field: _from_json(field, value) for field, value in given.items()})


def _from_json(field: str, value: Any) -> Any:
    if field == "emission":
        return _build_emission(value)
    if field in NAME_LISTS:
        return _checked_names(field, value)
    if field in NAMES:
        return _checked_names(field, [value])[0]
    if not _is_numbers(value):  # NumPy would take "0.5" and true for numbers
        raise InvalidModel(f"{field} must be a list of numbers, or of such lists")
    return value


def _build_emission(fields: object) -> Emission:
    if not isinstance(fields, dict) or str(fields.get("kind")) not in EMISSIONS:
        raise InvalidModel(
            f"the emission must be an object whose kind is one of {', '.join(EMISSIONS)}; "
            "if a newer release wrote the file, upgrade hmmref"
        )
    emission: Emission = _build(EMISSIONS[fields.pop("kind")], fields)
    return emission


def _checked_names(field: str, names: object) -> list[Any]:
    if not isinstance(names, list):
        raise InvalidModel(f"{field} must be a list of names")
    for name in names:
        if type(name) not in (str, int, float, bool):
            raise InvalidModel(f"{field}: a saved name is a string or a number, not {name!r:.60}")
    return names


def _is_numbers(value: object) -> bool:
    if not isinstance(value, list):
        return False
    return set(map(type, value)) <= {int, float} or all(map(_is_numbers, value))
