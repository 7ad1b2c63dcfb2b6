import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["onrecord", "models", "processors", "pipeline", "evals"]
RUNTIMES = {"pipecat", "llama_cpp", "ctranslate2", "faster_whisper", "onnxruntime", "piper_tts", "model2vec", "torch"}


def imported(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or ""]
                yield from ((name.partition(".")[0], path.relative_to(ROOT)) for name in names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_one_way(layer):
    above = set(LAYERS[LAYERS.index(layer) + 1 :]) | (RUNTIMES if layer == "onrecord" else set())
    assert [(name, path) for name, path in imported(layer) if name in above] == []


def test_only_training_needs_torch():
    users = {path for layer in LAYERS for name, path in imported(layer) if name == "torch"}
    assert users == {Path("models/training/lora.py")}
