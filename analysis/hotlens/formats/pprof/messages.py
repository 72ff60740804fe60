"""The messages of pprof's profile.proto, as far as hotlens uses them.

They are declared at run time, since the code that protoc generates ties its users to one range of protobuf's
versions. A text is an index into `string_table`. Where pprof has an int64 that cannot be negative, it is a
uint64 here, so that a damaged index is out of range rather than counted from the end.
"""

from operator import itemgetter
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

# Each field's number, and its type unless that is uint64.
_SCHEMA = {
    "Profile": {
        "sample_type": "1 repeated ValueType",
        "sample": "2 repeated Sample",
        "mapping": "3 repeated Mapping",
        "location": "4 repeated Location",
        "function": "5 repeated Function",
        "string_table": "6 repeated bytes",  # as `string`, one name that is not UTF-8 would fail the file
        "drop_frames": "7",
        "keep_frames": "8",
        "duration_nanos": "10",
        "period_type": "11 ValueType",
        "period": "12",
        "comment": "13 repeated uint64",
        "default_sample_type": "14",
    },
    "ValueType": {"type": "1", "unit": "2"},
    "Sample": {"location_id": "1 repeated uint64", "value": "2 repeated int64", "label": "3 repeated Label"},
    "Label": {"key": "1", "str": "2", "num": "3"},
    "Mapping": {"id": "1", "filename": "5", "has_functions": "7"},
    "Location": {"id": "1", "mapping_id": "2", "address": "3", "line": "4 repeated Line"},
    "Line": {"function_id": "1", "line": "2", "column": "3"},
    "Function": {"id": "1", "name": "2", "system_name": "3", "filename": "4", "start_line": "5"},
}
# For reading: a profile whose samples are left packed, and a sample whose labels are.
_SCHEMA["PackedProfile"] = _SCHEMA["Profile"] | {"sample": "2 repeated bytes"}
_SCHEMA["PackedSample"] = _SCHEMA["Sample"] | {"label": "3 repeated bytes"}

Message = Any


def _classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="profile.proto", syntax="proto3")
    for name, fields in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for field_name, declaration in fields.items():
            number, *words = declaration.split()
            kind, label = words[-1] if words else "uint64", "REPEATED" if "repeated" in words else "OPTIONAL"
            message.field.add(
                name=field_name,
                number=int(number),
                label=f"LABEL_{label}",
                type="TYPE_MESSAGE" if kind in _SCHEMA else f"TYPE_{kind.upper()}",
                type_name=kind if kind in _SCHEMA else None,
            )
    return message_factory.GetMessages([file])


Profile, PackedProfile, PackedSample, Label = itemgetter("Profile", "PackedProfile", "PackedSample", "Label")(
    _classes()
)
