"""The C++ fixture, a trace of it, and a symbol server on loopback."""

import gzip
import http.server
import json
import re
import shutil
import struct
import threading
import uuid
from contextlib import contextmanager

from hotlens.model.code import PdbIdentity
from tests.support.etl_writer import EXE, MERGE, NTDLL, ROOT, Etl
from tests.support.paths import FIXTURES

NATIVE = FIXTURES / "native"
PDB, IMAGE = (NATIVE / "bin" / f"routes.{suffix}" for suffix in ("pdb", "exe"))

LENGTH, PLAN, MAIN = "geo::Route::length() const", "plan(int)", "main()"
DISTANCE = "geo::distance(geo::Point const&, geo::Point const&)"
SQUARE, CHECKSUM = "geo::square(int)", "`anonymous namespace'::checksum(int)"


def identity_of(path):
    """From the executable, as Windows takes it."""
    found = re.search(rb"(?s)RSDS(.{20})[ -~]+\.pdb\0", path.read_bytes())
    guid, age = struct.unpack("<16sI", found[1])
    return PdbIdentity(uuid.UUID(bytes_le=guid).hex, age, f"{path.stem}.pdb")


def identity(name="routes"):
    return identity_of(NATIVE / "bin" / f"{name}.exe")


KEY = f"{identity().guid.upper()}1"


def symbolizer_answers(name="routes"):
    """What llvm-symbolizer says of every byte of code, outermost function first."""
    with gzip.open(NATIVE / "bin" / f"{name}.answers.gz") as file:
        return {int(row["Address"], 16): row["Symbol"][::-1] for row in map(json.loads, file)}


def offsets_of(function, line):
    return [
        offset
        for offset, levels in symbolizer_answers().items()
        if function in levels[-1]["FunctionName"] and levels[-1]["Line"] == line
    ]


def add_image(etl, pid, base, name, pdb, **image):
    etl.image(0, pid, base, name, merged=False, **image)
    record = struct.pack("<I16sI", pid, uuid.UUID(pdb.guid).bytes_le, pdb.age) + pdb.path.encode() + b"\0"
    etl.classic(0, MERGE, 36, etl.pointers(base) + record)


def routes_etl(pdb=None):
    """10 samples: 5 in square inlined into length, 3 in checksum, 1 in plan, and 1 in ntdll."""
    etl = Etl().boot()
    etl.process(0, 100, "routes.exe")
    etl.thread(0, 100, 7)
    etl.image(0, 100, NTDLL, "ntdll.dll")
    add_image(etl, 100, EXE, "routes.exe", pdb or identity())
    # Each return address is the first byte after the line of its call.
    in_main, in_plan = (EXE + offsets_of(*call)[-1] + 1 for call in (("main", 26), ("plan", 14)))
    stacks = [
        *[(EXE + offsets_of("square", 10)[0], in_plan, in_main)] * 5,
        *[(EXE + offsets_of("checksum", 11)[0], in_plan, in_main)] * 3,
        (in_plan, in_main),
        (NTDLL + 0x500,),
    ]
    for number, stack in enumerate(stacks, 1):
        etl.sampled(1000 * number, 100, 7, *stack, ROOT)
    return etl


def write_trace(folder, pdb=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "routes.etl").write_bytes(routes_etl(pdb).bytes())
    return folder / "routes.etl"


def put(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    return target


@contextmanager
def symbol_server(answer):
    """`answer(handler)` replies to each request. Yields the server's URL and the paths asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            answer(self)

        def reply(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/symbols", asked
        finally:
            server.shutdown()


def serve_routes(handler):
    is_routes = handler.path == f"/symbols/routes.pdb/{KEY}/routes.pdb"
    handler.reply(200, PDB.read_bytes()) if is_routes else handler.reply(404)
