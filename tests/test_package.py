import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path


def test_the_wheel_carries_the_demo_and_makes_agents_outside_the_checkout(tmp_path):
    root, site = Path(__file__).parents[1], tmp_path / "site"
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, root], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)

    def onrecord(*arguments, line=""):
        program = f"import pipeline.cli as cli; assert cli.__file__.startswith({str(site)!r}); cli.main()"
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.check_output(command, input=line, text=True, cwd=tmp_path, env=environment)

    reply = onrecord("chat", "--json", line='{"call": "1", "text": "How much is Willow Court?"}\n')
    assert json.loads(reply)["fields"] == {"rent": 1150}
    (tmp_path / "faq.md").write_text("## Do you deliver?\n\nWe deliver within the town.\n")
    onrecord("init", "shop", "--documents", "faq.md")
    assert (tmp_path / "shop" / "agent.toml").exists()
