"""The smallest log that runs every kernel of the reader, so that they can be compiled in advance."""


def specimen() -> bytes:
    lines = [
        "v8-version,11,3,244,8,0",
        "code-creation,JS,13,1,0x1000,64,f f.js:1:11,0x2000,*",
        "code-source-info,0x1000,1,10,20,C0O10,,",
        f"tick,0x1001,1000,0,0x0,0{',0x1002' * 255}",
        "tick,0x1,2000,0,0x0,1",
    ]
    return "".join(f"{line}\n" for line in lines).encode()
