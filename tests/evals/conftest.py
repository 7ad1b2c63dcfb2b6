import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from evals.command import eval_command

EXAMPLE = Path(__file__).parents[2] / "examples" / "subscriptions"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of the example agent, with no suite and a data folder of its own."""
    monkeypatch.setenv("ONRECORD_DATA", str(tmp_path / "data"))
    return Path(shutil.copytree(EXAMPLE, tmp_path / "agent", ignore=shutil.ignore_patterns("suite*", ".onrecord")))


@pytest.fixture
def run_eval(folder, tmp_path):
    app = typer.Typer()
    app.command()(eval_command)

    def run(*arguments):
        arguments = ["--agent", folder, "--out", tmp_path / "out", *arguments]
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    return run
