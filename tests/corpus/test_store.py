import copy
import tracemalloc

import numpy as np
import pytest

from ganba.corpus.store import PackedStore, write_store
from ganba.errors import InputError


@pytest.mark.parametrize(("dtype", "row_shape"), [(np.int16, ()), (np.float32, (7,))])
def test_arrays_come_back_as_written(tmp_path, dtype, row_shape):
    rng = np.random.default_rng(0)
    arrays = [np.asfortranarray(rng.normal(0, 999, (length, *row_shape)).astype(dtype)) for length in [5, 0, 300, 1]]
    write_store(tmp_path, iter(arrays))
    store = PackedStore(tmp_path)
    assert store.lengths.tolist() == [5, 0, 300, 1]
    for index in range(-4, 4):
        np.testing.assert_array_equal(store[index], arrays[index], strict=True)
    with pytest.raises(IndexError):
        store[4]
    assert not copy.deepcopy(store)[0].flags.writeable  # Mapped again, not copied.


def test_an_empty_store(tmp_path):
    write_store(tmp_path, [])
    assert list(PackedStore(tmp_path)) == []


def test_neither_writing_nor_opening_holds_the_data(tmp_path):
    tracemalloc.start()
    write_store(tmp_path, (np.full(50_000, index, np.int16) for index in range(200)))
    last = PackedStore(tmp_path)[199][-1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert last == 199
    assert peak < 2_000_000


def test_a_failed_write_keeps_the_earlier_store(tmp_path):
    write_store(tmp_path, [np.arange(3, dtype=np.int16)])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match="Array 1"):
        write_store(tmp_path, [np.zeros((2, 3), np.float32), np.zeros((2, 4), np.float32)])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_rewriting_leaves_hard_linked_copies_alone(tmp_path):
    write_store(tmp_path / "store", [np.arange(3, dtype=np.int16)])
    (tmp_path / "cache").mkdir()
    for path in (tmp_path / "store").iterdir():
        (tmp_path / "cache" / path.name).hardlink_to(path)
    write_store(tmp_path / "store", [np.zeros((9, 2), np.float32)])
    assert PackedStore(tmp_path / "cache")[0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("values.bin", b"12", "2 bytes, not 6"),
        ("lengths.npy", b"", "damaged"),
        ("store.json", b'{"version": 9}', "format 9"),
    ],
)
def test_damaged_and_newer_stores_are_refused(tmp_path, file, content, cause):
    write_store(tmp_path, [np.arange(3, dtype=np.int16)])
    (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        PackedStore(tmp_path)
