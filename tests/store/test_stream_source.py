import io
import random
import zipfile

from hotlens.store.stream_source import StreamSource


def test_damage_at_the_end_of_a_zip_costs_little_of_what_came_before():
    content, packed = random.Random(0).randbytes(2**21), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("trace", content)
    packed.getbuffer()[-1000] ^= 1
    with zipfile.ZipFile(packed) as archive, archive.open("trace") as stream:
        source, target = StreamSource(stream, lambda total: None), bytearray(2**22)
        filled = source.read_into(memoryview(target))
    assert source.cut_short
    assert target[:filled].startswith(content[: len(content) * 4 // 5])
