"""Sentence embeddings, computed on this computer."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from tokenizers import Tokenizer

from finance_crew.errors import SourceFailure

MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256


class Embedder:
    """Turns texts into unit vectors."""

    def __init__(self, tokenizer: str, weights: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        # Threads that spin while they wait slow everything down when the cores are shared.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        encoded = self._tokenizer.encode_batch(list(texts))
        ids = np.array([text.ids for text in encoded], dtype=np.int64)
        mask = np.array([text.attention_mask for text in encoded], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        pooled = (self._session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        vectors: list[list[float]] = (
            pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        ).tolist()
        return vectors


@cache
def load_embedder(download: bool) -> Embedder:
    """The model, from the Hugging Face cache or, if allowed, from the hub."""
    try:
        return Embedder(_file("tokenizer.json", download), _file("onnx/model.onnx", download))
    except Exception:  # The hub's client and onnxruntime share no base class for their errors.
        why = "could not be downloaded" if download else "is not downloaded yet"
        raise SourceFailure(f"The embedding model {MODEL} {why}") from None


def _file(name: str, download: bool) -> str:
    try:
        return hf_hub_download(MODEL, name, local_files_only=True)
    except LocalEntryNotFoundError:
        return hf_hub_download(MODEL, name, local_files_only=not download, etag_timeout=5)
