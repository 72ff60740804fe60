import io

import pytest

from hotlens.ingest.decoding import decode, head_text, utf8_chunks
from hotlens.store.stream_source import StreamSource

CODE = "class Price\n{\n    int Total() { return 1; }\n}\n"


def streamed(content):
    return b"".join(utf8_chunks(StreamSource(io.BytesIO(content), lambda _: None)))


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_form_of_unicode_reads_the_same(mark, encoding):
    text = f"{CODE}// größe 中 😀\n"
    content = (mark + text).encode(encoding)
    assert decode(content) == head_text(content) == streamed(content).decode() == text


@pytest.mark.parametrize("letter", "éüßñœ€")
@pytest.mark.parametrize(
    "template", ["// {0}\n{1}", "{1}// {0}", "{1}// {0} ", "{1}" * 9000 + "// {0}\n"], ids=len
)
def test_one_letter_of_windows_1252_is_taken_for_no_other_code_page(template, letter):
    text = template.format(letter, CODE)
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "claim", ['<?xml version="1.0" encoding="utf-16"?>', '"<meta charset=windows-1252>"']
)
def test_a_text_that_names_an_encoding_is_not_taken_at_its_word(claim, encoding):
    text = f"{claim} é\n{CODE}"
    assert decode(text.encode(encoding)) == text


def test_a_bad_byte_in_a_profile_costs_one_character():
    content = "main;größe 1\n".encode() + b"main;\xe9 2\n"
    assert head_text(content) == "main;größe 1\nmain;\ufffd 2\n"
    assert streamed(content) == content


def test_half_a_character_at_the_end_of_a_cut_profile_is_left_out():
    assert streamed("[10, 20, 30".encode("utf-16")[:-1]) == b"[10, 20, 3"
