"""The smallest profile that runs every kernel of the reader, so that they can be compiled in advance."""


def specimen() -> bytes:
    sample_type, sample, location = "0a04 0801 1002", "1204 0801 1003", "2204 0801 1810"
    return bytes.fromhex(sample_type + sample + location) + b"\x32\x00\x32\x07samples\x32\x05count"
