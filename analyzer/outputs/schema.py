"""The JSON Schema of a report, generated from its types: docs/report.schema.json."""

import inspect
import json
import re
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

from analyzer.model.report import Report

_PLAIN: dict[object, dict[str, Any]] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    NoneType: {"type": "null"},
    datetime: {"type": "string", "format": "date-time"},
}
_PROMISE = (
    "Keys are only ever added, so a report of an earlier release may lack those that are not required. Enums are "
    "open. Prose may change between releases, and has names in backticks."
)


def report_schema() -> str:
    definitions: dict[str, Any] = {}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "leasehound report"}
    schema = head | _object(Report, definitions)
    schema |= {"description": f"{schema['description']} {_PROMISE}", "$defs": dict(sorted(definitions.items()))}
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def _object(kind: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    source = inspect.getsource(kind)
    comments = dict(re.findall(r"^    (\w+): .*?  # (.*)$", source, re.MULTILINE))
    public = [field for field in fields(kind) if not field.name.startswith("_")]
    return {
        **({"description": kind.__doc__} if f'"""{kind.__doc__}' in source else {}),
        "type": "object",
        "required": [field.name for field in public if field.default is field.default_factory is MISSING],
        "properties": {
            field.name: _of(field.type, definitions)
            | ({"description": comments[field.name]} if field.name in comments else {})
            for field in public
        },
    }


def _of(kind: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if is_dataclass(kind) and isinstance(kind, type):
        definitions[kind.__name__] = _object(kind, definitions)
        return {"$ref": f"#/$defs/{kind.__name__}"}
    if origin is Literal:
        return {"type": "string", "examples": list(arguments)}
    if origin is tuple:
        return {"type": "array", "items": _of(arguments[0], definitions)}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": _of(arguments[1], definitions)}
    if origin is UnionType:
        present = _of(arguments[0], definitions)
        return (
            present | {"type": [present["type"], "null"]}
            if "type" in present
            else {"anyOf": [present, _PLAIN[NoneType]]}
        )
    return _PLAIN[kind]


if __name__ == "__main__":
    print(report_schema(), end="")
