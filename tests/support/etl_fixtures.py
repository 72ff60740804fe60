"""The traces in fixtures/etl. To write them again: python -m tests.support.etl_fixtures"""

import uuid

from tests.support.etl_writer import END, EXE, ROOT, START, Etl
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import parsed

ETL = FIXTURES / "etl"
JIT = 0x10000000
ORDERS_PID, INDEXER_PID = 4200, 5100


def reuse(**options):
    """One key for three stacks, one thread id in two processes, and user halves that come late."""
    etl = Etl(**options).boot()
    kernel, key = etl.kernel, etl.kernel + 0x900000
    etl.program(0, 100, "First", 7)
    etl.module(90_000, 100, 8, "First")
    for number, name in enumerate(("Parse", "Write", "Main")):
        etl.method(90_000, 100, 8, JIT + number * 0x100, f"First.Job.{name}", token=number + 1)
    parse, write, main = JIT + 4, JIT + 0x104, JIT + 0x204
    for us in (1000, 2000, 3000):
        etl.sample(us, 7, parse)
        etl.use_key(us + 1, us, 100, 7, key)
    etl.define_key(3500, key, [parse, main, ROOT], cpu=1)
    for us in (4000, 5000):
        etl.sample(us, 7, kernel + 8)
        etl.walk(us + 1, us, 100, 7, [kernel + 8, kernel + 16])
    etl.use_key(5400, 4000, 100, 7, key, cpu=2)
    etl.define_key(5500, key, [write, main, ROOT])
    etl.sample(6000, 7, kernel + 8)  # the thread ends in the kernel: this half is never completed
    etl.walk(6001, 6000, 100, 7, [kernel + 8])
    etl.thread(6500, 100, 7, END)
    etl.program(7000, 200, "Second", 7, opcode=START)
    etl.sample(8000, 7, EXE + 4)
    etl.use_key(8001, 8000, 200, 7, key)
    etl.define_key(99_000, key, [EXE + 4, ROOT], closing=True)
    return etl


def orders():
    """The program of fixtures/orders, with its real tokens and PDB id, beside a busier native one."""
    recorded = parsed(ORDERS / "cpu-gc.nettrace")
    module = next(module for module in recorded.modules if module.name == "Orders")
    methods = {function.short_name: function.clr_methods for function in recorded.functions}
    etl = Etl(compressed=True, buffer_size=16384).boot()
    etl.program(0, ORDERS_PID, "dotnet", 10)
    etl.program(0, INDEXER_PID, "Indexer", 20)
    etl.module(900_000, ORDERS_PID, 10, "Orders", uuid.UUID(module.pdb.guid).bytes_le)
    us = 1000
    for number, (name, samples) in enumerate({"Quote(int)": 120, "Quote(string)": 80}.items()):
        method, start = methods[f"PriceEngine.{name}"][0], JIT + number * 0x100
        etl.method(
            900_000,
            ORDERS_PID,
            10,
            start,
            f"{method.type_name}.{method.name}",
            method.signature,
            method.token,
        )
        for _ in range(samples):
            etl.sampled(us, ORDERS_PID, 10, start + 4, EXE + 4, ROOT, cpu=1)
            us += 1000
    etl.gc(us, ORDERS_PID, 10, 1, 2500)
    for us in range(1000, 601_000, 1000):
        etl.sampled(us, INDEXER_PID, 20, EXE + 0x40, ROOT, cpu=2)
    return etl


SCENARIOS = {
    "reuse.etl": reuse,
    "reuse-32bit.etl": lambda: reuse(pointer=4),
    "reuse-compressed.etl": lambda: reuse(compressed=True),
    "orders.etl": orders,
}

if __name__ == "__main__":
    for name, scenario in SCENARIOS.items():
        (ETL / name).write_bytes(scenario().bytes())
