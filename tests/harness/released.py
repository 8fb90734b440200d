"""An earlier commit's Lifeloom, on this environment's packages."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = "4d9f478"


def is_known(commit):
    asked = subprocess.run(["git", "cat-file", "-e", commit], cwd=ROOT, capture_output=True)
    return asked.returncode == 0


def unpack(commit, folder):
    source, archive = folder / "source", folder / "source.tar"
    subprocess.run(["git", "archive", "-o", archive, commit], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, source, filter="data")
    return source


def command_of(source):
    """For `Instance`."""
    program = f"import sys; sys.path.insert(0, {str(source)!r}); from cli.main import main; main()"
    return ("env", f"PYTHONPATH={source}", sys.executable, "-c", program)
