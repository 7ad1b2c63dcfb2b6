"""How often the judge is wrong, on labelled pairs: `python -m evals.transcripts.judge_error`."""

import tomllib
from collections import Counter, defaultdict
from pathlib import Path

from evals.harness.rates import Measure, share, spread
from evals.transcripts.judge import Judge
from models.entailment import Entailment
from pipeline.terminal import print_table

ERRORS = (
    Measure("Supported, and flagged", "flagged", "supported"),
    Measure("Unsupported, and passed", "passed", "unsupported"),
)


def errors(judge: Judge) -> dict[str, Counter[str]]:
    """The counts for each kind of pair, and for all."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for record in tomllib.loads(Path(__file__).with_name("pairs.toml").read_text(encoding="utf-8"))["records"]:
        for kind, claim in ((key, text) for key in record.keys() - {"evidence"} for text in record[key]):
            flagged = bool(judge.doubt(claim, [record["evidence"]]))
            for row in (kind, "all"):
                if kind == "supported":
                    counts[row].update(supported=1, flagged=flagged)
                else:
                    counts[row].update(unsupported=1, passed=not flagged)
    return dict(sorted(counts.items()))


if __name__ == "__main__":
    rates = [(kind, error.of(counts)) for kind, counts in errors(Judge(Entailment(), "en")).items() for error in ERRORS]
    rows = [(kind, rate["name"], share(rate), spread(rate)) for kind, rate in rates if rate["of"]]
    print_table(("Pairs", "Error", "Count", "95% interval"), rows)
