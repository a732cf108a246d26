import hashlib
import pickle

import pytest
from google.protobuf import descriptor_pb2, text_format

from minicaffe.proto import caffe_pb2, common_pb2

FIRST_OWN_NUMBER = 7001
VALUES_FROM_FORKS = ("MKL2017", "MKLDNN", "CROP", "UNPOOLING", "BN")
FIELDS_FROM_FORKS = ("minimum_loss", "iter_last_event")
PARTS = list(caffe_pb2.DESCRIPTOR.public_dependencies)


def caffes_part_of_the_schema():
    """One line for each field and enum value that BVLC Caffe has."""
    forks = [part for part in PARTS if part is not common_pb2.DESCRIPTOR]
    from_forks = {name for part in forks for name in part.message_types_by_name}
    lines = []
    for module in (caffe_pb2, common_pb2):
        file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        for message in file.message_type:
            lines += [
                f"{message.name} {f.name} {f.number} {f.label} {f.type} {f.type_name} "
                f"{f.default_value} {f.options.packed}"
                for f in message.field
                if f.number < FIRST_OWN_NUMBER
                and f.type_name.split(".")[-1] not in from_forks
                and f.name not in FIELDS_FROM_FORKS
            ]
            lines += [
                f"{message.name} {enum.name} {value.name} {value.number}"
                for enum in message.enum_type
                for value in enum.value
                if value.number < FIRST_OWN_NUMBER and value.name not in VALUES_FROM_FORKS
            ]
    return sorted(lines)


def test_caffes_numbers_types_and_defaults_never_change():
    lines = caffes_part_of_the_schema()
    assert len(lines) == 532
    assert hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16] == "b9fd17435d9a80e4"


def test_bytes_are_caffes():
    text = 'layer { name: "p" pooling_param { pool: AVE round_mode: FLOOR } }'
    net = text_format.Parse(text, caffe_pb2.NetParameter())
    assert net.SerializeToString() == b"\xa2\x06\x0a\x0a\x01p\xca\x07\x04\x08\x01\x68\x01"


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.name)
def test_one_module_has_every_message(part):
    for name, message in part.message_types_by_name.items():
        assert getattr(caffe_pb2, name).DESCRIPTOR is message


def test_the_dialects_of_forks_share_their_blocks():
    layer = text_format.Parse(
        "bn_param { bn_mode: INFERENCE slope_filler { value: 1 } momentum: 0.5 } "
        "upsample_param { scale: 2 upsample_h: 9 } pooling_param { ceil_mode: false } "
        "dropout_param { scale_train: false sample_weights_test: true }",
        caffe_pb2.LayerParameter(),
    )
    copy = pickle.loads(pickle.dumps(layer))
    assert (copy.bn_param.bn_mode, copy.bn_param.momentum) == (1, 0.5)
    assert not copy.pooling_param.ceil_mode
    assert not copy.pooling_param.HasField("round_mode")
    assert copy.dropout_param.sample_weights_test and not copy.dropout_param.scale_train
