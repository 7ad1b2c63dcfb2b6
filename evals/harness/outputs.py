"""A report as a terminal table, as JSON, as JUnit and as one HTML page."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from jinja2 import Environment, PackageLoader, StrictUndefined

from evals.harness.gate import Report
from evals.harness.rates import share, spread
from onrecord.errors import OnRecordError
from onrecord.plaintext import printable
from pipeline.terminal import print_line, print_table

BY_SUBJECT = ("right", "answer_rate", "refusal_correctness", "wrong_answers", "hallucination")
VERDICTS = {True: "ok", False: "FAILS", None: ""}
SHOWN_TURNS = 2

Table = tuple[list[str], list[list[Any]]]


def tables(report: Report) -> dict[str, Table]:
    rates, points = report["rates"], report["curve"]
    found: dict[str, Table] = {
        "Rates": (
            ["", "Count", "95% interval", "Gate", ""],
            [[r["name"], share(r), spread(r), r["limit"] or "", VERDICTS[r["passed"]]] for r in rates.values()],
        ),
        "By subject": (
            ["", *(rates[key]["name"] for key in BY_SUBJECT)],
            [[subject, *(share(own[key]) for key in BY_SUBJECT)] for subject, own in report["subjects"].items()],
        ),
        "The floor": (
            ["Floor", "Answered", "With no check-back", "Wrong answers", "Check-backs"],
            [
                [f"{p['floor']:g}{' (now)' * p['current']}", p["answered"], p["at_once"], p["wrong"], p["checked_back"]]
                for p in points
            ],
        ),
        "Phrasing": (["Phrased, or why not", "Answers"], list(map(list, report["phrasing"].items()))),
        "Latency": (
            ["Stage, ms", "Turns", "p50", "p90", "p99"],
            [[stage, *figures.values()] for stage, figures in report["latency_ms"].items()],
        ),
    }
    return {title: table for title, table in found.items() if table[1]}


def notes(report: Report) -> Iterator[str]:
    yield from (f"{note}." for note in report["too_few"])
    if baseline := report["baseline"]:
        yield "Against the baseline's {compared} turns: {worse} worse, {better} better.".format_map(baseline)
    if outcomes := report["phrasing"]:
        phrased, answers = outcomes.get("phrased", 0), sum(outcomes.values())
        yield f"{phrased} of {answers} direct answers were phrased, and the rest gave way. Read them in report.html."
    if hidden := report["hidden_failures"]:
        yield f"{hidden} misses on held-out turns are counted and not shown."


def problems(failure: Mapping[str, Any]) -> list[str]:
    faults = [f"{fault['kind'].upper()}: {fault['detail']}" for fault in failure["faults"]]
    flags = ["WRONG ANSWER"] * failure["wrong_answer"] + ["WORSE THAN THE BASELINE"] * failure["regressed"]
    return [*faults, *flags, *failure["misses"]]


def show(report: Report) -> None:
    # The gravest last, next to the tables, since a terminal shows the end.
    for failure in reversed(report["failures"]):
        print_line(f"{failure['subject']}: {failure['call']}", "bold")
        for turn in failure["dialogue"][-SHOWN_TURNS:]:
            print_line(f"  Caller  {turn['caller']}")
            print_line(f"  Agent   {turn['agent']}")
        for problem in problems(failure):
            print_line(f"  - {problem}", "red")
    for table in tables(report).values():
        print_line()
        print_table(*table)
    print_line()
    for note in notes(report):
        print_line(note)
    print_line("The gate passes." if report["passed"] else "The gate fails.", "bold")
    for objection in report["objections"]:
        print_line(f"  {objection}.", "red")


def write(report: Report, folder: Path) -> None:
    files = {"report.json": json.dumps(report, indent=1), "junit.xml": junit(report), "report.html": page(report)}
    try:
        for name, content in files.items():
            (folder / name).write_text(content, encoding="utf-8", errors="replace")
    except OSError as error:
        raise OnRecordError(f"Cannot write the reports to {folder}: {error.strerror}. Give another --out.") from None


def junit(report: Report) -> str:
    """Misses that the gate tolerates are marked as skipped, so that CI agrees with the exit code."""
    suite = ElementTree.Element("testsuite", name=printable(report["title"]))

    def case(group: str, name: str, outcome: str | None = None, why: Sequence[str] = ()) -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=printable(group), name=printable(name))
        if outcome:
            ElementTree.SubElement(element, outcome, message=printable("; ".join(why)))

    case("gate", "verdict", None if report["passed"] else "failure", report["objections"])
    for rate in (rate for rate in report["rates"].values() if rate["limit"]):
        outcome = {True: None, False: "failure", None: "skipped"}[rate["passed"]]
        case("gate", f"{rate['name']} {rate['limit']}", outcome, [share(rate)])
    for failure in report["failures"]:
        name = f"{failure['call']}: {failure['dialogue'][-1]['caller']}"
        case(failure["subject"], name, "skipped" if report["passed"] else "failure", problems(failure))
    for subject, call, said in report["passes"]:
        case(subject, f"{call}: {said}")
    counts = {"tests": "testcase", "failures": "*/failure", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    return ElementTree.tostring(suite, "unicode", xml_declaration=False)


def page(report: Report) -> str:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    parts = {"tables": tables(report), "notes": list(notes(report)), "plot": _plot(report["curve"])}
    return pages.get_template("report.html").render(report=report, problems=problems, **parts)


def _plot(curve: Sequence[Mapping[str, Any]]) -> dict[str, Any] | None:
    """Percentages, and the ends of the axes that hold them in five whole steps."""
    if not curve or not curve[0]["answerable"]:
        return None
    points = [
        {**p, "x": 100 * p["wrong"] / p["labelled"]}
        | {key: 100 * p[key] / p["answerable"] for key in ("answered", "at_once")}
        for p in curve
    ]
    bottom = min(95, 5 * math.floor(min(point["at_once"] for point in points) / 5))
    return {"points": points, "bottom": bottom, "right": 2.5 * math.ceil(max(2, *(p["x"] for p in points)) / 2.5)}
