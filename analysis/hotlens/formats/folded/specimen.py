"""The smallest profile that runs every kernel of the reader, so that they can be compiled in advance."""


def specimen() -> bytes:
    return b"main;work 3\n"
