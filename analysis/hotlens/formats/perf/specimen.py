"""The smallest profile that runs every kernel of the reader, so that they can be compiled in advance."""


def specimen() -> bytes:
    return 3 * b"app 7 1.000000: 1000 cpu-clock:\n\t 1a2b main+0x1 (/app)\n  app.c:1\n\n"
