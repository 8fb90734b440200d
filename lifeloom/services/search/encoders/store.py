"""Prepared models in the cache folder. Each is fetched and converted once, then used offline."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from lifeloom.core.errors import SetupError

MANIFEST = "manifest.json"
GRAPH = "model.onnx"
WORDS = "words.float16"
SENTENCEPIECE = "sentencepiece.bpe.model"
TOKENIZER = "tokenizer.json"

type Pooling = Literal["cls", "mean", "max", "lasttoken"]

FORMAT = 2  # Raise it when `convert` writes something else.
MAX_SECONDS = 3600


class ModelUnavailableError(SetupError):
    """A search model cannot be used now. Keyword search does not depend on it."""


class Manifest(BaseModel):
    """What a prepared model's folder holds."""

    graph: str = GRAPH
    width: int
    max_tokens: int
    is_reranker: bool = False
    pooling: Pooling = "mean"
    query_prefix: str = ""
    document_prefix: str = ""


def identity(name: str) -> str:
    """Names a model. A folder's identity changes when its weights do."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return name
    files = sorted([*folder.rglob("*.safetensors"), *folder.rglob("*.onnx")])
    stamps = [(file.name, file.stat().st_size, int(file.stat().st_mtime)) for file in files]
    return f"{folder.resolve().name}@{_digest(f'{folder.resolve()} {stamps}')}"


def folder_of(cache: Path, name: str) -> Path:
    model = identity(name)
    readable = re.sub(r"[^\w.-]+", "-", model)[-80:].strip(".-")
    return cache / "models" / f"{readable}-{_digest(f'{FORMAT} {model}')}"


def is_prepared(folder: Path) -> bool:
    return (folder / MANIFEST).exists()


def prepare(folder: Path, name: str) -> None:
    """Fetch and convert a model into `folder`, unless this or another process already has."""
    if is_prepared(folder):
        return
    work = folder.with_name(f"{folder.name}.partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if is_prepared(folder):
                return
            work.mkdir(exist_ok=True)
            # A fresh name, since the child of a killed process may still be writing to its own.
            target = Path(tempfile.mkdtemp(dir=work))
            try:
                _convert(name, work / "downloads", target)
                for file in target.iterdir():
                    with file.open("rb") as written:
                        os.fsync(written.fileno())
                shutil.rmtree(folder, ignore_errors=True)
                target.chmod(0o755)
                target.rename(folder)
            finally:
                shutil.rmtree(target, ignore_errors=True)
            shutil.rmtree(work, ignore_errors=True)
    except (OSError, subprocess.SubprocessError) as error:
        raise ModelUnavailableError(
            "The search model $name could not be prepared ($reason). Check that $folder is "
            "writable, and that 2 GB of disk and of memory are free.",
            name=name,
            reason=getattr(error, "strerror", None) or type(error).__name__,
            folder=folder.parent,
        ) from None


def _convert(name: str, downloads: Path, target: Path) -> None:
    """In a child process, so that the memory it takes is returned."""
    local = Path(name).expanduser()
    source = str(local.resolve()) if local.is_dir() else name
    module = "lifeloom.services.search.encoders.convert"
    done = subprocess.run(
        [sys.executable, "-m", module, source, downloads, target],
        cwd=Path(__file__).parents[4],
        capture_output=True,
        timeout=MAX_SECONDS,
        check=True,
    )
    if not is_prepared(target):
        template, values = json.loads(done.stdout.splitlines()[-1])
        raise ModelUnavailableError(template, **values)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
