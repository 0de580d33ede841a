import json

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from orch_common import values, wire
from orch_common.errors import BadInputError
from orch_common.v1 import common_pb2
from orch_common.values import Image
from tests.properties import seeded

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner | st.text()) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
dtypes = st.sampled_from(["f8", "f4", "f2", ">f8", "i8", "i4", "i2", "i1", "u1", "u4", "?"])


def over_the_wire(value):
    return values.decode(common_pb2.Value.FromString(values.encode(value).SerializeToString()))


@seeded()
@given(arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3)))
def test_a_tensor_keeps_its_shape_and_values(array):
    received = over_the_wire(array.T)
    assert received.shape == array.T.shape
    np.testing.assert_array_equal(received, array.T)


@seeded(40)
@given(json_values)
def test_json_survives_the_wire(value):
    assert over_the_wire(value) == value


@seeded(30)
@given(
    arrays.arrays("u1", st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(3))), st.booleans()
)
def test_images_are_lossless(pixels, compress):
    image = Image.of(pixels[::-1]).compress() if compress else Image.of(pixels[::-1])
    np.testing.assert_array_equal(over_the_wire(image).pixels(), pixels[::-1])


def test_a_number_that_no_wire_type_holds_is_refused_and_not_wrapped():
    assert over_the_wire(np.array([2**63 - 1], np.uint64)) == 2**63 - 1
    with pytest.raises(BadInputError, match="below 2"):
        values.encode(np.array([2**63], np.uint64))


def test_an_image_cannot_decompress_past_its_stated_size():
    bomb = Image(2, 2, zstandard.compress(bytes(1 << 27)), compressed=True)
    with pytest.raises(BadInputError, match="not 12 bytes"):
        bomb.pixels()


@seeded()
@given(st.integers(0, 9), st.lists(st.integers(0, 2**32 - 1), max_size=10), st.binary(max_size=16))
def test_any_tensor_message_decodes_or_is_refused(kind, shape, data):
    message = common_pb2.Value(tensor=common_pb2.Tensor(type=kind, shape=shape, data=data))
    try:
        assert values.decode(message).nbytes == len(data)
    except BadInputError as error:
        assert "tensor" in str(error)


@pytest.mark.parametrize("text", ["{", "[" * 100_000, ""])
def test_broken_json_is_refused(text):
    with pytest.raises(BadInputError, match="not valid JSON"):
        values.decode(common_pb2.Value(json=text))


def test_a_scene_whose_contacts_name_no_body_is_refused():
    message = common_pb2.Observation(scene=common_pb2.Scene(poses=[0] * 7, contacts=[0, 1]))
    with pytest.raises(BadInputError, match="contact"):
        wire.decode_observation(message)


def test_logged_json_is_strict_whatever_the_value():
    value = {"nan": np.float32("nan"), (1, 2): {2, 1}, "one": np.ones(1)}
    assert json.loads(values.to_json(value)) == {"nan": None, "(1, 2)": [1, 2], "one": [1.0]}
