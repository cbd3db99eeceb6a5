"""What every saved file shares: UTF-8 JSON that opens with its format, version and kind.

A release reads every version up to its own. ``VERSION`` goes up when a field is added to a kind or
changes its meaning; a new kind needs no new version, as older releases refuse it by name.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from hmmref.errors import InvalidModel
from hmmref.formats import files
from hmmref.formats.files import FilePath, Source, invalid, read_text, write_bytes

FORMAT = "hmmref"
VERSION = 1

Fields = dict[str, Any]
Loaded = TypeVar("Loaded")

_ENCODE = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def write_document(path: FilePath, kind: str, fields: Fields) -> None:
    """Save ``fields``, which hold only JSON's own types, or leave the file as it was."""
    document = {"format": FORMAT, "version": VERSION, "kind": kind, **fields}
    try:
        data = (_layout(document, "") + "\n").encode()
    except ValueError as error:
        raise InvalidModel(f"the model cannot be saved as UTF-8 JSON: {error}") from None
    if len(data) > files.MAX_BYTES:
        raise InvalidModel(f"the model is over the limit of {files.MAX_BYTES // 10**6} MB a file")
    write_bytes(path, data)


def read_document(source: Source, builders: Mapping[str, Callable[[Fields], Loaded]]) -> Loaded:
    """Read a saved file, and pass its fields to the builder for its kind.

    A builder raises ``ValueError`` for bad fields; that becomes an ``InvalidFile`` naming the file.
    """
    text = read_text(source, advise=False)
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        return builders[_take_envelope(document, builders)](document)
    except json.JSONDecodeError as error:
        cause = f"this is not a saved model, or it is damaged ({error.msg}, column {error.colno})"
        raise invalid(source, cause, error.lineno) from None
    except RecursionError:
        raise invalid(source, "this is not a saved model: it is nested too deeply") from None
    except ValueError as error:
        raise invalid(source, str(error)) from None


def check_fields(fields: object, required: Collection[str], optional: Collection[str] = ()) -> None:
    """Raise ``ValueError`` for a missing field, or an unknown one, which may be a misspelling."""
    if not isinstance(fields, dict):
        raise ValueError(f"expected an object with the fields {', '.join(required)}")
    for name in fields:
        if name not in required and name not in optional:
            known = ", ".join([*required, *optional])
            raise ValueError(f"unknown field {name!r:.60}; the fields are {known}")
    for name in required:
        if fields.get(name) is None:
            raise ValueError(f"the field {name!r} is missing")


def _take_envelope(document: object, kinds: Collection[str]) -> str:
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise ValueError(f'this is not a saved model: it lacks "format": "{FORMAT}"')
    version, kind = document.pop("version", None), document.pop("kind", None)
    if not isinstance(version, int | float) or version % 1 != 0 or version < 1:
        raise ValueError(f"the version must be a whole number from 1, not {version!r:.60}")
    if version > VERSION:
        raise ValueError(
            f"the file has format version {version}, and this release reads up to {VERSION}: "
            "upgrade hmmref"
        )
    if not isinstance(kind, str) or kind not in kinds:
        raise ValueError(f"the file's kind is {kind!r:.60}, not {' or '.join(map(repr, kinds))}")
    return kind


def _without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the field {name!r:.60} appears twice")
    return fields


def _layout(value: Any, indent: str) -> str:
    """JSON with one field or one row of a table a line, so that it can be read and compared."""
    inner = indent + "  "
    if isinstance(value, dict) and value and len(indent) < 4:
        parts = [f"{_layout(name, '')}: {_layout(item, inner)}" for name, item in value.items()]
        return "{\n" + ",\n".join(inner + part for part in parts) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list):
        return "[\n" + ",\n".join(inner + _ENCODE(row) for row in value) + f"\n{indent}]"
    return _ENCODE(value)
