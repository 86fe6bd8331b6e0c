"""Sentence embeddings, computed on this computer and kept in Chroma.

The libraries are slow to import, so each is imported where it is first needed.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from finance_crew.errors import FinanceCrewError, SourceFailure

MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
FORMAT = 1
#: Texts in a batch are padded to the longest, so small batches of similar length are quickest.
BATCH = 8
#: The bytes of hnswlib's header that hold its number of elements.
ELEMENT_COUNT = slice(20, 28)
Vector = Sequence[float]


class Embedder:
    """Turns texts into unit vectors."""

    def __init__(self, tokenizer: str, weights: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        # Threads that spin while they wait slow everything down when the cores are shared.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        import numpy as np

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
        return Embedder(
            _model_file("tokenizer.json", download), _model_file("onnx/model.onnx", download)
        )
    except Exception:  # The hub's client and onnxruntime share no base class for their errors.
        why = "could not be downloaded" if download else "is not downloaded yet"
        raise SourceFailure(f"The embedding model {MODEL} {why}") from None


def _model_file(name: str, download: bool) -> str:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        return hf_hub_download(MODEL, name, local_files_only=True)
    except LocalEntryNotFoundError:
        return hf_hub_download(MODEL, name, local_files_only=not download, etag_timeout=5)


def cosine(one: Vector, other: Vector) -> float:
    """How alike two embeddings are. Both have unit length."""
    return float(sum(a * b for a, b in zip(one, other, strict=True)))


class Excerpt(NamedTuple):
    """A passage, and the block and document that it is from."""

    document: str
    block: int
    text: str

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{self.document}\0{self.text}".encode()).hexdigest()[:32]


class Vectors:
    """Stored embeddings. Chroma admits one process at a time, so the caller holds a lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._client: Any = None
        #: How many passages this object has had to embed.
        self.embedded = 0

    def of(self, excerpts: Sequence[Excerpt], embed: Embedder) -> list[Vector]:
        """The vector of each excerpt, computed only if it is not stored."""
        wanted = {excerpt.key: excerpt for excerpt in excerpts}
        with self._collection() as collection:
            stored = collection.get(list(wanted), include=["embeddings"])
            vectors = dict(zip(stored["ids"], stored["embeddings"], strict=True))
            if new := sorted(
                wanted.keys() - vectors.keys(), key=lambda k: (len(wanted[k].text), k)
            ):
                for start in range(0, len(new), BATCH):
                    keys = new[start : start + BATCH]
                    vectors |= zip(keys, embed([wanted[key].text for key in keys]), strict=True)
                places = [{"document": wanted[key].document} for key in new]
                collection.add(new, [vectors[key] for key in new], places)
                self.embedded += len(new)
        return [vectors[excerpt.key] for excerpt in excerpts]

    def pin(self, excerpts: Sequence[Excerpt], embed: Embedder) -> None:
        """Make these passages, which are all of a document, findable by `nearest`."""
        self.of(excerpts, embed)
        blocks = {excerpt.key: {"block": excerpt.block} for excerpt in excerpts}
        with self._collection() as collection:
            collection.update(list(blocks), metadatas=list(blocks.values()))

    def nearest(self, vector: Vector, documents: Collection[str], count: int) -> list[int]:
        """The blocks of the nearest pinned passages."""
        if not documents:
            return []
        where = {"$and": [{"document": {"$in": list(documents)}}, {"block": {"$gt": 0}}]}
        with self._collection() as collection:
            found = collection.query([vector], n_results=count, where=where, include=["metadatas"])
        return [place["block"] for place in found["metadatas"][0]]

    def forget(self, document: str, but: Collection[Excerpt] = ()) -> None:
        """Delete a document's vectors, except those of the excerpts in `but`."""
        if not self._folder.exists():
            return
        with self._collection() as collection:
            stored = collection.get(where={"document": document}, include=[])["ids"]
            if stale := set(stored) - {excerpt.key for excerpt in but}:
                collection.delete(list(stale))

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    @contextmanager
    def _collection(self) -> Iterator[Any]:
        import chromadb
        from chromadb.errors import ChromaError

        try:
            self._client = self._client or chromadb.PersistentClient(self._folder)
            metadata = {"hnsw:space": "cosine", "format": FORMAT}
            collection = self._client.get_or_create_collection(
                "passages", metadata=metadata, embedding_function=None
            )
            if collection.metadata["format"] > FORMAT:
                raise FinanceCrewError(
                    f"{self._folder} was written by a newer Finance Crew. Upgrade to open it."
                )
            yield collection
        except ChromaError as error:
            raise FinanceCrewError(
                f"Cannot use {self._folder}: {error}. Delete {self._folder.parent}, and it will "
                "be built again."
            ) from None
        finally:
            self._blank_unused_index()

    def _blank_unused_index(self) -> None:
        """Chroma fills a new index's files with leftover memory, which can hold keys.

        See https://github.com/chroma-core/chroma/issues/7688. Until it first saves elements, which
        is after a thousand, nothing in those files is read. By then it has overwritten them.
        """
        for header in self._folder.glob("*/header.bin"):
            if header.read_bytes()[ELEMENT_COUNT] == bytes(8):
                for name in ("data_level0.bin", "length.bin"):
                    with header.with_name(name).open("r+b") as file:
                        if any(leftovers := file.read()):
                            file.seek(0)
                            file.write(bytes(len(leftovers)))
