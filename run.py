"""From a fresh checkout: `python run.py demo` opens the tour, and `python run.py test` tests.

Both install the package into .venv first. Only Python is needed, on any system.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

TASKS = {"demo": ("lab", ["vpcwidgets", "demo"]), "test": ("test", ["pytest"])}


def main(task: str = "", *arguments: str) -> int:
    if task not in TASKS or sys.version_info < (3, 11):
        sys.exit("Usage, with Python 3.11 or later: python run.py demo|test")
    root = Path(__file__).resolve().parent
    python = root / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(root / ".venv", with_pip=True)
    extra, command = TASKS[task]
    print("Installing into .venv; the first time takes a minute or two.", flush=True)
    install = [python, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]"]
    run = [python, "-m", *command, *arguments]
    try:
        return subprocess.call(install, cwd=root) or subprocess.call(run, cwd=root)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
