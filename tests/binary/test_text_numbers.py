"""The text kernel against a dictionary."""

import random

import numpy as np

from hotlens.binary.layout import Field, Layout, Payloads
from hotlens.binary.text_numbers import TextNumbers


def test_texts_are_numbered_as_a_dictionary_would():
    generator, numbers, plain = random.Random(3), TextNumbers(), {"": 0}
    for _ in range(5):
        texts = ["".join(generator.choices("aAĀš報📁", k=generator.randrange(5))) for _ in range(500)]
        records = [text.encode("utf-16-le") + bytes(2) for text in texts]
        data, size = np.frombuffer(bytearray(b"".join(records)), np.uint8), np.array([*map(len, records)])
        fields = Layout(text=Field.WIDE_TEXT).read(Payloads(data, np.cumsum(size) - size, size, size * 0))
        expected = [plain.setdefault(text, len(plain)) for text in texts]
        assert numbers.intern(data, fields.numbers("text")).tolist() == expected
    assert numbers.texts == list(plain)
