import numpy
import pytest

from finance_crew.documents.embedding import Excerpt, Vectors


def embed(texts):
    """A direction of its own for each numbered text."""
    return [numpy.random.default_rng(int(text)).normal(size=16) for text in texts]


def stored(folder, count):
    vectors = Vectors(folder)
    vectors.pin([Excerpt("notes", n, str(n)) for n in range(1, count + 1)], embed)
    nearest = vectors.nearest(embed([str(count)])[0], ["notes"], 1)
    vectors.close()
    return nearest, vectors.embedded


def test_no_leftover_memory_stays_in_a_new_index(tmp_path):
    stored(tmp_path, 3)
    files = [*tmp_path.glob("*/data_level0.bin"), *tmp_path.glob("*/length.bin")]
    assert [any(file.read_bytes()) for file in files] == [False, False]
    for file in files:
        file.write_bytes(b"k" * file.stat().st_size)
    stored(tmp_path, 3)
    assert not any(any(file.read_bytes()) for file in files)


@pytest.mark.parametrize("count", [5, 1200])
def test_an_index_reopens_whole_before_and_after_chroma_saves_it(tmp_path, count):
    assert stored(tmp_path, count) == ([count], count)
    assert stored(tmp_path, count) == ([count], 0)
    [data] = tmp_path.glob("*/data_level0.bin")
    assert any(data.read_bytes()) == (count > 1000)
