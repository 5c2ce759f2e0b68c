import pytest

import analyzer
from analyzer.report.selection import failing
from tests.support import NEW, OLD, case, only, rules_fired, write


@pytest.fixture
def config(tmp_path):
    return lambda text: write(tmp_path, {"config.toml": text}) / "config.toml"


def test_thresholds_and_severities(config):
    text = '[rules.election-gap]\nseconds = 30\n[rules.lease-not-released]\nseverity = "critical"'
    report = analyzer.analyze(case("release-not-awaited"), config=config(text))
    assert [(finding.rule, finding.severity) for finding in report.findings] == [("lease-not-released", "critical")]


def test_patterns_teach_an_in_house_operator(config, diagnose):
    text = """
        [[patterns]]
        kind = "acquired"
        contains = "took the baton"
        match = 'baton (?P<lock>\\S+)'
        [[patterns]]
        kind = "lost"
        contains = "Dropped the baton"
    """
    files = {
        f"{OLD}.log": [
            "2024-03-20T12:00:00Z INFO took the baton shop/relay",
            "2024-03-20T12:05:00Z WARN dropped the baton",
        ],
        f"{NEW}.log": ["2024-03-20T12:05:20Z INFO took the baton shop/relay"],
    }
    assert rules_fired(diagnose(files)) == []
    gap = only(diagnose(files, config=config(text)), "election-gap")
    assert (gap.lock, gap.duration_seconds) == ("shop/relay", 20)


@pytest.mark.parametrize(
    ("expiry", "reason"), [("", "known"), ("expires = 2026-12-25", "known"), ("expires = 2026-12-24", None)]
)
def test_a_suppressed_finding_stays_visible_until_it_expires(config, expiry, reason):
    report = analyzer.analyze(
        case("release-not-awaited"), config=config(f'[[suppress]]\nworkload = "mesh-*"\nreason = "known"\n{expiry}')
    )
    assert [finding.suppressed for finding in report.findings] == [reason, reason]
    assert (report.incidents[0].severity, bool(failing(report, "warning", False))) == (
        ("info", False) if reason else ("warning", True)
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[rule.election-gap]", "unknown key 'rule'; did you mean 'rules'"),
        ("[rules.election-gaps]", "did you mean 'election-gap'"),
        ("[rules.election-gap]\nsecnds = 3", r"\[rules.election-gap\]: unknown key 'secnds'"),
        ('[rules.election-gap]\nseconds = "3"', "seconds must be a number"),
        ('[rules.election-gap]\nseverity = "fatal"', "unknown severity 'fatal'"),
        ('[[suppress]]\nrule = "hot-loop"', "reason is required"),
        ('[[suppress]]\nreason = "all"', "say what to suppress"),
        ('[[patterns]]\nkind = "lost"\ncontains = "x"\nmatch = "("', "not a regular expression"),
        ("seconds = ", "not valid"),
    ],
)
def test_a_mistake_is_named(config, text, said):
    with pytest.raises(analyzer.LeasehoundError, match=rf"config\.toml.*{said}"):
        analyzer.analyze(case("hot-loop"), config=config(text))
