import re

import click


def seconds(context: click.Context, option: click.Parameter, value: str | None) -> float | None:
    from analyzer.model.times import go_duration

    if value is not None and not re.fullmatch(r"(\d+(\.\d+)?(ms|us|h|m|s))+", value):
        raise click.BadParameter("expected a duration such as 500ms, 2s or 1m30s")
    return None if value is None else go_duration(value)
