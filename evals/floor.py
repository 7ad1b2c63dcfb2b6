"""Fits the floor's coefficients, and measures them on each business with that business held out.

python -m evals.floor [--language CODE] [--write] [FOLDER...]

A business is a folder of documents with a `labels.csv`. Those in `evals/businesses/CODE/` are always used.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import tomlkit
import typer
from numpy.typing import NDArray

from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.documents.library import LABELS, Library
from onrecord.knowledge import candidate, names
from onrecord.language import PACKS, languages
from onrecord.retrieval.encoders import Encoder, Reranker
from onrecord.retrieval.floor import Floor, Signals
from onrecord.retrieval.labels import read_labels
from onrecord.retrieval.search import Finding, Search, ShortList
from onrecord.settings import DocumentSettings, FloorSettings, ModelSettings, Settings

BUSINESSES = Path(__file__).with_name("businesses")
RIDGE = 0.2
STEPS = 20
WITHHELD = 0.3
"""The weight of a question asked with its answers withheld: a neighbouring passage often half answers it."""

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Trial:
    business: Path
    right: frozenset[str]
    short_list: ShortList | None
    withheld: bool = False


def trials(folder: Path, language: str, embedder: Encoder, reranker: Reranker) -> Iterator[Trial]:
    settings = Settings(folder=folder, name="", language=language, documents=DocumentSettings(path="."))
    documents = Library(settings).documents()
    candidates = [candidate(passage, document.title) for document in documents for passage in document.passages]
    searches: dict[frozenset[str], Search] = {}
    for label in read_labels(folder / LABELS, settings.language):
        right = frozenset(found.id for found in label.matching(candidates))
        if label.answers and not right:
            raise SystemExit(f"{folder}: no passage holds the answer to {label.question!r}")
        for gone in {frozenset[str](), right}:
            if gone not in searches:
                kept = [found for found in candidates if found.id not in gone]
                searches[gone] = Search(kept, names(settings, documents), settings.language, embedder, reranker)
            yield Trial(folder, right - gone, searches[gone].short_list(label.question), withheld=bool(gone))


def _matrix(rows: Sequence[Signals], columns: Sequence[str]) -> Array:
    return np.array([[{**row, "bias": 1}[column] for column in columns] for row in rows])


def fit_order(lists: Sequence[tuple[list[Signals], list[bool]]], columns: Sequence[str]) -> dict[str, float]:
    """Maximises the share of each short list's softmax that falls on its right passages."""
    examples = [(_matrix(rows, columns), np.array(right)) for rows, right in lists if any(right)]
    weights = np.zeros(len(columns))
    for _ in range(STEPS):
        gradient, curvature = RIDGE * weights, RIDGE * np.eye(len(columns))
        for rows, right in examples:
            shares = np.exp(rows @ weights)
            shares /= shares.sum()
            centred = rows - shares @ rows
            gradient -= (shares * right) @ centred / (shares @ right)
            curvature += centred.T * shares @ centred
        weights -= np.linalg.solve(curvature, gradient)
    return dict(zip(columns, weights.round(2).tolist(), strict=True))


def fit_odds(firsts: Sequence[tuple[Signals, bool, float]], columns: Sequence[str]) -> dict[str, float]:
    """Weighted logistic regression on whether each short list's first passage is right."""
    rows = _matrix([signals for signals, _, _ in firsts], columns)
    right, counts = np.array([first[1:] for first in firsts], dtype=float).T
    weights = np.zeros(len(columns))
    for _ in range(STEPS):
        p = 1 / (1 + np.exp(-rows @ weights))
        curvature = rows.T * (counts * p * (1 - p)) @ rows + RIDGE * np.eye(len(columns))
        weights -= np.linalg.solve(curvature, rows.T @ (counts * (p - right)) + RIDGE * weights)
    return dict(zip(columns, weights.round(2).tolist(), strict=True))


def _marked(trial: Trial, findings: Sequence[Finding]) -> tuple[list[Signals], list[bool]]:
    return [finding.signals for finding in findings], [finding.candidate.id in trial.right for finding in findings]


def fit(examples: Sequence[Trial], start: Floor) -> Floor:
    lists = [(trial, trial.short_list) for trial in examples if trial.short_list]
    ordered = replace(start, order=fit_order([_marked(t, s.findings) for t, s in lists], list(start.order)))
    if start.review:
        finalists = [_marked(trial, short.ordered(ordered)) for trial, short in lists]
        ordered = replace(ordered, review=fit_order(finalists, list(start.review)))
    firsts = [
        ((first := short.first(ordered)).signals, first.candidate.id in trial.right, WITHHELD if trial.withheld else 1)
        for trial, short in lists
    ]
    return replace(ordered, odds=fit_odds(firsts, list(start.odds)))


def outcome(trial: Trial, floor: Floor) -> tuple[bool, bool, float]:
    """Whether the question has an answer, whether the first passage is one, and that passage's probability."""
    passage, probability = trial.short_list.hits(floor)[0] if trial.short_list else ("", 0.0)
    return bool(trial.right), passage in trial.right, probability


def summary(outcomes: Sequence[tuple[bool, bool, float]], bands: FloorSettings) -> str:
    answerable, right, probability = map(np.array, zip(*outcomes, strict=True))
    answered, offered = probability >= bands.answer, probability >= bands.check_back
    counts = {
        "right": (right & offered)[answerable],
        "wrong": (~right & answered)[answerable],
        "checked back": (offered & ~answered)[answerable],
        "unanswerable not answered": ~answered[~answerable],
        "refused outright": ~offered[~answerable],
    }
    return ", ".join(f"{name} {marks.sum()}/{len(marks)}" for name, marks in counts.items())


def main(
    more: Annotated[list[Path] | None, typer.Argument(metavar="FOLDER...", help="More businesses.")] = None,
    language: str = "en",
    write: Annotated[bool, typer.Option("--write", help="Replace the product's coefficients.")] = False,
) -> None:
    """Measures the floor on each business, fitted to the others."""
    if language not in languages():
        raise typer.BadParameter(f"Choose from: {', '.join(languages())}.", param_hint="--language")
    models = ModelSettings().speaking(language)
    folders = [*sorted((BUSINESSES / language).glob("*")), *(more or ())]
    embedder, reranker, start = load_embedder(models), load_reranker(models), Floor.fitted(language)
    examples = [trial for folder in folders for trial in trials(folder, language, embedder, reranker)]
    everything = []
    for folder in folders:
        floor = fit([trial for trial in examples if trial.business != folder], start)
        outcomes = [outcome(trial, floor) for trial in examples if trial.business == folder and not trial.withheld]
        print(f"{folder.name}: {summary(outcomes, FloorSettings())}")
        everything += outcomes
    print(f"All: {summary(everything, FloorSettings())}")
    for band in range(5):
        if rights := [right for _, right, probability in everything if min(int(probability * 5), 4) == band]:
            print(f"Probability {band / 5:.1f} to {(band + 1) / 5:.1f}: right {sum(rights)}/{len(rights)}")
    if write:
        fitted = tomlkit.dumps({name: part for name, part in asdict(fit(examples, start)).items() if part})
        (PACKS / language / "floor.toml").write_text(f"# Written by `python -m evals.floor --write`.\n\n{fitted}")


if __name__ == "__main__":
    typer.run(main)
