import io
import json
import math
import zipfile

import numpy as np
import pytest

import relrl
from relrl.archives import read_archive, write_archive


def test_values_come_back_as_they_went(tmp_path):
    table = np.arange(6, dtype=np.int32).reshape(2, 3)
    write_archive(tmp_path / "a", {"x": [1, np.int64(2**62), 0.1, -math.inf, None, "é", (True,)], "y": {"z": table}})
    found = read_archive(tmp_path / "a")
    assert found["x"] == [1, 2**62, 0.1, -math.inf, None, "é", [True]]
    np.testing.assert_array_equal(found["y"]["z"], table, strict=True)


def test_an_array_with_a_broken_header_is_damage(tmp_path):
    np.save(array := io.BytesIO(), np.zeros(3))
    with zipfile.ZipFile(tmp_path / "a", "w") as archive:
        archive.writestr("contents.json", json.dumps({"$array": "0.npy"}))
        archive.writestr("0.npy", array.getvalue().replace(b"}", b"("))
    with pytest.raises(relrl.InputError, match="is damaged"):
        read_archive(tmp_path / "a")


def test_a_pickled_array_is_not_unpickled(tmp_path):
    np.save(pickled := io.BytesIO(), np.array([{}]), allow_pickle=True)
    with zipfile.ZipFile(tmp_path / "a", "w") as archive:
        archive.writestr("contents.json", json.dumps({"$array": "0.npy"}))
        archive.writestr("0.npy", pickled.getvalue())
    with pytest.raises(relrl.InputError, match="Object arrays cannot be loaded"):
        read_archive(tmp_path / "a")
