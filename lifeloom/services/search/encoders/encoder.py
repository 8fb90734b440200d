"""Runs a prepared model, one text at a time on the calling thread.

Int8 activations are scaled for each call, so a batch would make a vector depend on its companions.
"""

import hashlib
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from lifeloom.services.search.encoders import store
from lifeloom.services.search.encoders.store import Manifest

type _Encoded = tuple[list[int], list[int]]  # token ids and segment ids

_MAX_CHARACTERS_A_TOKEN = 12
_MAX_UNKNOWN_SHARE = 0.1
_vocabularies = weakref.WeakValueDictionary[bytes, "_SentencePiece"]()


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.manifest = Manifest.model_validate_json((folder / store.MANIFEST).read_bytes())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            folder / self.manifest.graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [value.name for value in self._session.get_inputs()]
        self._vocabulary = _vocabulary(folder)
        if "words" in self._inputs:
            self._words = os.open(folder / store.WORDS, os.O_RDONLY)
            weakref.finalize(self, os.close, self._words)

    def embed(self, text: str) -> NDArray[np.float32]:
        states = self._run(text)
        if states.ndim == 1:  # The graph pools by itself.
            return states
        pooled = {"cls": states[0], "lasttoken": states[-1]}
        pooled |= {"mean": states.mean(axis=0), "max": states.max(axis=0)}
        return np.array(pooled[self.manifest.pooling], np.float32)

    def relevance(self, query: str, text: str) -> float:
        """A cross-encoder's logit for how well `text` answers `query`."""
        return float(self._run(query, text)[-1])

    def can_read(self, text: str) -> bool:
        """False for a script that the vocabulary lacks, such as Chinese for an English model."""
        ids, _ = self._encode(text)
        return ids.count(self._vocabulary.unknown) <= _MAX_UNKNOWN_SHARE * len(ids)

    def _encode(self, *texts: str) -> _Encoded:
        limit = self.manifest.max_tokens
        cut = [text[: limit * _MAX_CHARACTERS_A_TOKEN].encode(errors="replace") for text in texts]
        return self._vocabulary.encode([text.decode() for text in cut], limit)

    def _run(self, *texts: str) -> NDArray[np.float32]:
        ids, segments = self._encode(*texts)
        positions = np.arange(len(ids))[None]
        feed: dict[str, NDArray[Any]]
        if "words" in self._inputs:
            feed = {"words": self._word_vectors(ids), "positions": positions}
            feed["segments"] = np.array([segments])
        else:
            feed = {"input_ids": np.array([ids]), "attention_mask": np.ones_like(positions)}
            feed |= {"token_type_ids": np.array([segments]), "position_ids": positions}
        outputs = self._session.run(None, {name: feed[name] for name in self._inputs})
        return np.asarray(outputs[0][0], np.float32)

    def _word_vectors(self, ids: list[int]) -> NDArray[np.float32]:
        # Read, not mapped: mapped pages and their read-ahead would count as this process's memory.
        size = 2 * self.manifest.width
        rows = b"".join(os.pread(self._words, size, index * size) for index in ids)
        return np.frombuffer(rows, np.float16).astype(np.float32).reshape(1, len(ids), -1)


class _SentencePiece:
    """XLM-RoBERTa's vocabulary: SentencePiece's ids, moved up one to make room for padding."""

    START, END = 0, 2
    unknown = 3

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=model)

    def encode(self, texts: list[str], limit: int) -> _Encoded:
        ids = [self.START]
        for index, text in enumerate(texts):
            ids += [self.END] * index
            room = (limit - len(ids)) // (len(texts) - index) - 1
            ids += [i + 1 if i else self.unknown for i in self._processor.encode(text)[:room]]
            ids.append(self.END)
        return ids, [0] * len(ids)


class _Tokenizer:
    def __init__(self, file: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(file).compile()
        self.unknown = self._tokenizer.token_to_id("[UNK]") or -1

    def encode(self, texts: list[str], limit: int) -> _Encoded:
        from tokenizers import Truncation

        given = texts[0] if len(texts) == 1 else tuple(texts)
        encoding = self._tokenizer.encode(given, padding=None, truncation=Truncation(limit))
        return encoding.ids, encoding.type_ids


def _vocabulary(folder: Path) -> _SentencePiece | _Tokenizer:
    if not (folder / store.SENTENCEPIECE).exists():
        return _Tokenizer(folder / store.TOKENIZER)
    model = (folder / store.SENTENCEPIECE).read_bytes()
    key = hashlib.sha256(model).digest()  # Multilingual models share one, at 35 MB a copy.
    return _vocabularies.get(key) or _vocabularies.setdefault(key, _SentencePiece(model))
