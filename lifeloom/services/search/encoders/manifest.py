"""What a prepared model's folder holds."""

from typing import Literal

from pydantic import BaseModel

from lifeloom.core.errors import SetupError

MANIFEST = "manifest.json"
GRAPH = "model.onnx"
WORDS = "words.float16"
SENTENCEPIECE = "sentencepiece.bpe.model"
TOKENIZER = "tokenizer.json"

type Pooling = Literal["cls", "mean", "max", "lasttoken"]


class ModelUnavailableError(SetupError):
    """A search model cannot be used now. Keyword search does not depend on it."""


class Manifest(BaseModel):
    graph: str = GRAPH
    width: int
    max_tokens: int
    is_reranker: bool = False
    pooling: Pooling = "mean"
    query_prefix: str = ""
    document_prefix: str = ""
