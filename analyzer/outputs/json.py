from typing import Any

import orjson

from analyzer.model.values import to_json_value


def render_json(value: Any) -> str:
    return orjson.dumps(to_json_value(value), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
