"""`python -m tools.generate` rewrites the generated files; with `--check` it only says which are stale."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.generate import reference, sdk

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "sdk" / "pulumi_entra" / "_generated"


def generated() -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as scratch:
        for module, source in sdk.modules().items():
            Path(scratch, f"{module}.py").write_text(source, encoding="utf-8")
        for step in (
            ["format"],
            ["check", "--fix", "--unsafe-fixes", "--select", "F401,I,RUF022"],
            ["format"],
        ):
            options = ["--quiet", "--no-cache", "--config", str(ROOT / "pyproject.toml"), scratch]
            subprocess.run([sys.executable, "-m", "ruff", *step, *options], cwd=ROOT, check=True)
        files = {PACKAGE / path.name: path.read_text(encoding="utf-8") for path in Path(scratch).iterdir()}
    return files | {ROOT / "docs" / "reference.md": reference.page()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    files = generated()
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    surplus = [path for path in PACKAGE.glob("*.py") if path not in files]
    if parser.parse_args().check:
        for path in (*stale, *surplus):
            print(f"{path.relative_to(ROOT)} is stale. Run `make generate`.")
        return bool(stale or surplus)
    PACKAGE.mkdir(exist_ok=True)
    for path in stale:
        path.write_text(files[path], encoding="utf-8")
    for path in surplus:
        path.unlink()
    return 0


sys.exit(main())
