"""Decodes a profile's JSON, and says what is wrong with it in words for its user."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec

from hotlens.errors import TraceError
from hotlens.ingest.decoding import utf8_chunks
from hotlens.ingest.recording import ByteSource

_Value = TypeVar("_Value")

WRONG_VALUE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, msgspec.MsgspecError)


def whole_document(source: ByteSource) -> bytearray:
    content = bytearray()
    for chunk in utf8_chunks(source):  # joining them would hold everything twice
        content += chunk
    return content


def decoded(decoder: "msgspec.json.Decoder[_Value]", text: bytes | bytearray) -> _Value:
    """Mends what a program's strings may hold and strict JSON may not, such as half of a surrogate pair."""
    try:
        return decoder.decode(text)
    except (msgspec.DecodeError, UnicodeError):
        lenient = text.decode("utf-8", "replace")
    # A large file that is cut short is refused before it fills the memory with objects.
    json.loads(lenient, strict=False, object_hook=lambda _: None)
    mended = json.dumps(json.loads(lenient, strict=False), ensure_ascii=False)
    return decoder.decode(mended.encode("utf-8", "replace"))


@contextmanager
def refusing_bad_json(suffix: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise TraceError(
            f"its JSON is cut short or damaged (line {error.lineno}, column {error.colno}); "
            "copy or record it again"
        ) from None
    except RecursionError:
        raise TraceError("its JSON nests far deeper than that of any real profile") from None
    except WRONG_VALUE:
        raise TraceError(f"it looks like a {suffix}, but has values of the wrong kind") from None
