import click

from analyzer.cli import options
from analyzer.model.errors import LeasehoundError


@click.command()
@click.argument("before")
@click.argument("after")
@options.fail_on
@click.option("--json", metavar="FILE", help="Also write the comparison as JSON.")
@options.namespace
@options.workload
@options.config
def compare(
    before: str,
    after: str,
    fail_on: str | None,
    json: str | None,
    namespace: tuple[str, ...],
    workload: tuple[str, ...],
    config: str | None,
) -> int:
    """Say which findings are new, gone and unchanged.

    BEFORE and AFTER are inputs as for `analyze`, or reports saved with --json. --fail-on counts new findings only.
    -n and --workload select findings on both sides, also in a saved report.

    \b
    Examples:
      leasehound compare main.json pull-request/artifacts/ --fail-on warning
      leasehound compare main.json evidence.tar.gz -n shop --workload my-operator --fail-on warning
    """
    from rich.text import Text

    from analyzer.cli.console import progress_bar, show
    from analyzer.outputs.files import check_outputs, write_output
    from analyzer.outputs.json import render_json
    from analyzer.outputs.terminal import STYLES, one_line, prose
    from analyzer.workflows import compare as workflow
    from analyzer.workflows.owners import Owners

    check_outputs([json], [before, after])
    owners = Owners(namespace, workload)
    with progress_bar() as progress:
        first, second = (workflow.load_run(given, config, owners, progress) for given in (before, after))
    if not (first.has_owners or second.has_owners):
        raise LeasehoundError(f"nothing in either run matches {owners}")
    result = workflow.compare(first, second)
    if json:
        write_output(json, render_json(result))
    lines = []
    groups = {"new": result.new, "gone": result.gone, "unchanged": result.unchanged, "not judged": result.not_judged}
    for label, faults in groups.items():
        for fault in faults:
            style = STYLES.get(fault.severity, "") if label == "new" else "bold"
            lines += [
                Text(one_line(f"{label.upper():<11}{fault.rule} ({fault.severity}) {fault.subject}"), style),
                prose(" " * 11 + fault.summary),
            ]
    lines.append(
        Text(
            ", ".join(f"{len(faults)} {label}" for label, faults in groups.items() if faults or label != "not judged")
            + "."
        )
    )
    lines += [Text("Not judged: the second run lacks the evidence for the rule, or the workload.")] * bool(
        result.not_judged
    )
    show([*lines, *map(prose, result.notes)], to_stderr=json == "-")
    return int(fail_on is not None and workflow.fails(first, second, fail_on, own_only=bool(owners)))
