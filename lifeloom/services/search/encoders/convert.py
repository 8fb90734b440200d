"""Downloads a model and writes it as a prepared folder. `store` runs this as a child process."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, get_args

import numpy as np
import onnx
from huggingface_hub import HfApi, hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

from lifeloom.services.search.encoders import graph, store
from lifeloom.services.search.encoders.store import Manifest, ModelUnavailableError, Pooling

WEIGHTS = "model.safetensors"
READY_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", store.GRAPH)
HEADS = (("classifier.dense", "classifier.out_proj"), ("pooler.dense", "classifier"))
MAX_TOKENS = 512


class Source:
    """The files of a model, in a folder or on the hub."""

    def __init__(self, name: str, files: Collection[str], fetch: Callable[[str], Path]) -> None:
        self.name, self.files, self.fetch = name, files, fetch

    @classmethod
    def open(cls, name: str, downloads: Path) -> "Source":
        folder = Path(name)
        if folder.is_dir():
            files = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
            return cls(name, files, folder.joinpath)
        listed = {file.rfilename for file in HfApi().model_info(name, timeout=30).siblings or []}
        return cls(name, listed, lambda f: Path(hf_hub_download(name, f, local_dir=downloads)))

    def settings(self, file: str) -> Any:
        return json.loads(self.fetch(file).read_bytes()) if file in self.files else {}

    def unsupported(self) -> ModelUnavailableError:
        return ModelUnavailableError(
            "Search cannot run the model $name. Choose a BERT, RoBERTa or XLM-RoBERTa model with "
            "safetensors weights and no dense module, or one with an ONNX file and tokenizer.json.",
            name=self.name,
        )


def convert(source: Source, target: Path) -> None:
    config = source.settings("config.json")
    if "hidden_size" not in config or any(
        module["type"].endswith("Dense") for module in source.settings("modules.json")
    ):
        raise source.unsupported()
    manifest = _describe(source, config)
    # Only XLM-RoBERTa's vocabulary ships under this name. SentencePiece takes far less memory.
    vocabulary = store.SENTENCEPIECE if store.SENTENCEPIECE in source.files else store.TOKENIZER
    ready = next((file for file in READY_GRAPHS if file in source.files), None)
    if vocabulary not in source.files:
        raise source.unsupported()
    if WEIGHTS in source.files and _is_plain_bert(config):
        _build(source.fetch(WEIGHTS), config, target, manifest)
    elif ready:
        manifest.graph = Path(ready).name
        for file in source.files:
            if file.startswith(ready):  # Large graphs keep their weights in a file beside them.
                shutil.copyfile(source.fetch(file), target / Path(file).name)
    else:
        raise source.unsupported()
    shutil.copyfile(source.fetch(vocabulary), target / vocabulary)
    (target / store.MANIFEST).write_text(manifest.model_dump_json())


def _is_plain_bert(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def _describe(source: Source, config: dict[str, Any]) -> Manifest:
    pooling = source.settings("1_Pooling/config.json")
    chosen = [f"pooling_mode_{pooling.get('pooling_mode')}", *filter(pooling.get, pooling)]
    modes = [
        mode
        for mode in get_args(Pooling.__value__)
        if any(key.startswith(f"pooling_mode_{mode}") for key in chosen)
    ]
    prompts = source.settings("config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and re.search(r"\be5-", Path(source.name).name):
        prompts = {"query": "query: ", "passage": "passage: "}  # E5 states them only in its card.
    return Manifest(
        width=config["hidden_size"],
        max_tokens=min(
            source.settings("sentence_bert_config.json").get("max_seq_length") or MAX_TOKENS,
            config.get("max_position_embeddings", MAX_TOKENS),
            MAX_TOKENS,
        ),
        is_reranker="SequenceClassification" in str(config.get("architectures")),
        pooling=modes[0] if modes else "mean",
        query_prefix=prompts.get("query") or "",
        document_prefix=prompts.get("document") or prompts.get("passage") or "",
    )


def _build(file: Path, config: dict[str, Any], target: Path, manifest: Manifest) -> None:
    # NumPy reads bfloat16 because importing onnx registers the type.
    stored: Any = safe_open(file, "np")
    names = {re.sub(r"^(ro)?berta?\.", "", name): name for name in stored.keys()}  # noqa: SIM118

    def weights(name: str) -> NDArray[np.float32]:
        return np.asarray(stored.get_tensor(names[name]), np.float32)

    head = next(h for h in HEADS if f"{h[0]}.weight" in names) if manifest.is_reranker else None
    first_only = manifest.is_reranker or manifest.pooling == "cls"
    onnx.save(graph.build(config, weights, head, first_only=first_only), target / store.GRAPH)
    words = stored.get_tensor(names["embeddings.word_embeddings.weight"])
    words.astype(np.float16).tofile(target / store.WORDS)


def main(name: str, downloads: str, target: str) -> None:
    """Print nothing on success, or the error as JSON."""
    try:
        source = Source.open(name, Path(downloads))
        try:
            convert(source, Path(target))
        except (KeyError, StopIteration):
            raise source.unsupported() from None
    except ModelUnavailableError as error:
        print(json.dumps([error.template, error.values]))
    except Exception as error:  # noqa: BLE001 - the hub client and the parsers share no base class
        template = (
            "The search model $name could not be fetched or read: $reason. Check its name, the "
            "network and free disk space; HF_ENDPOINT selects a mirror."
        )
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
        print(json.dumps([template, {"name": name, "reason": reason}]))


if __name__ == "__main__":
    main(*sys.argv[1:])
