"""Server GCs with planted causes, as ETL. To write the fixture again: python -m tests.support.gc_scenes"""

import struct
from collections import defaultdict

from tests.support.etl_writer import EXE, NTDLL, ROOT, RUNTIME, Etl
from tests.support.paths import FIXTURES

FIXTURE = FIXTURES / "gc/pauses.etl"
APP, OTHER = 100, 200
HEAPS, CPUS = (11, 12, 13), (2, 0, 1)  # no heap is on the CPU of its number
POLLER, LOCKER, LOOPER, NATIVE, BACKUP = 21, 22, 23, 24, 31
PRIORITY = defaultdict(lambda: 8, {0: 0, **dict.fromkeys(HEAPS, 10), POLLER: 12, BACKUP: 15})
READY, TERMINATED, WAITING = 1, 4, 5
USER_REQUEST, ALERT_BY_THREAD_ID = 6, 37
METHODS = ("Camera.PollFrame", "Images.FreeAll", "Filter.Convolve")
POLL, FREE, CONVOLVE = (0x10000004 + 0x100 * number for number in range(3))

_WAIT_REASONS = 37  # of the oldest Windows, since the writer's header names no build
_GENERATION_DETERMINED, _DONE = 2, 1


class Scene:
    """`switches` is "plain", "compact" or None."""

    def __init__(self, switches="plain", readies=True, joins=True):
        self.etl = etl = Etl(compressed=True, buffer_size=16384).boot()
        self._options = switches, readies, joins
        self._turns = defaultdict(list)
        etl.program(0, APP, "App", *HEAPS, POLLER, LOCKER, LOOPER, NATIVE)
        etl.program(0, OTHER, "Backup", BACKUP)
        etl.module(0, APP, POLLER, "App")
        for number, name in enumerate(METHODS):
            etl.method(
                0,
                APP,
                POLLER,
                POLL - 4 + 0x100 * number,
                f"App.{name}",
                "instance void  ()",
                token=number + 1,
            )

    def run(self, us, cpu, tid, left=WAITING, reason=USER_REQUEST, leaf=EXE + 4, stopped_at=None):
        """`left` and `reason` are those of the thread that had the CPU."""
        self._turns[cpu].append((us, tid, left, reason, leaf))
        if stopped_at:
            self.etl.walk(us, us, APP, tid, [stopped_at, ROOT], cpu)

    def burst(self, us, until_us, cpu, tid, leaf, then=0):
        self.run(us, cpu, tid, READY, leaf=leaf)
        self.run(until_us, cpu, then)

    def ready(self, us, cpu, tid, from_dpc=False):
        if self._options[1]:
            self.etl.hook(us, 0x0532, struct.pack("<IHBx", tid, 0, from_dpc), cpu=cpu)

    def clr(self, us, tid, event_id, body=bytes(2), version=1):
        self.etl.event(us, APP, tid, RUNTIME, event_id, body, version, cpu=CPUS[HEAPS.index(tid)])

    def gc(self, us, number, work=(100, 110, 120), suspension=20, resumed=(0, 0, 0), without=None):
        """Heap N reaches the first join `work[N]` after the suspension, and leaves it `resumed[N]` late.
        Returns when the heaps are restarted from it."""
        stopped = us + suspension
        self.run(us - 5, CPUS[0], HEAPS[0])
        self.clr(us, HEAPS[0], 9, struct.pack("<II2x", 1, number))
        self.clr(stopped, HEAPS[0], 8)
        for tid, cpu in zip(HEAPS[1:], CPUS[1:], strict=True):
            self.ready(stopped + 1, CPUS[0], tid)
            self.run(stopped + 3, cpu, tid)
        self.clr(stopped + 5, HEAPS[0], 1, struct.pack("<4I2x", number, 0, 0, 0))
        restart = self._join(_GENERATION_DETERMINED, [stopped + each for each in work], resumed, without)
        end = self._join(_DONE, [restart + 100 + heap + late for heap, late in enumerate(resumed)]) + 30
        self.clr(end - 15, HEAPS[0], 205, struct.pack("<Q5I", 0, len(HEAPS), 0, 0, 0, 2))
        for _ in HEAPS:
            sizes = struct.pack("<Q16xQ48x", 1_000_000, 1000) + struct.pack("<Q16xQ48x", 50_000, 50_000) * 3
            self.clr(end - 14, HEAPS[0], 204, struct.pack("<82xI", 4) + sizes, 3)
        self.clr(end - 10, HEAPS[0], 2, struct.pack("<II2x", number, 0))
        self.clr(end - 9, HEAPS[0], 4, struct.pack("<8Q30x", 3000, 700, *(150_000, 0) * 3))
        self.clr(end, HEAPS[0], 3)
        for cpu in CPUS:
            self.run(end + 5, cpu, 0)
        return restart

    def _join(self, stage, arrivals, resumed=(0, 0, 0), without=None):
        def log(us, heap, named, is_end, kind, join_id):
            if self._options[2] and heap != without:
                self.clr(us, HEAPS[heap], 203, struct.pack("<3I2xi", named, is_end, kind, join_id), 2)

        restart = max(arrivals) + 10
        for heap, us in enumerate(arrivals):
            if us == max(arrivals):
                log(us, heap, heap, 0, 0, stage)
                log(restart, heap, 100, 0, 2, -1)
                log(restart + 2, heap, 100, 1, 2, -1)
            else:
                log(us, heap, heap, 0, 1, stage)
                log(restart + 3 + resumed[heap], heap, heap, 1, 1, stage)
        return restart

    def bytes(self):
        """Once."""
        for cpu, turns in self._turns.items():
            turns.sort()
            switches, (since, old, old_leaf) = [], (0, 0, 0)
            for us, tid, left, reason, leaf in turns:
                switches.append((us, old, tid, left, reason))
                for at in range(since - since % 1000 + 507, us, 1000) if old else ():
                    if at > since:
                        self.etl.sampled(at, OTHER if old == BACKUP else APP, old, old_leaf, ROOT, cpu=cpu)
                since, old, old_leaf = us, tid, leaf
            if self._options[0] == "compact":
                # The last incoming thread is named only by one more switch.
                self._compact(cpu, [*switches, (since + 1, old, 0, WAITING, USER_REQUEST)])
            for us, old, new, left, reason in switches if self._options[0] == "plain" else ():
                body = struct.pack("<IIBBxxBxBx8x", new, old, PRIORITY[new], PRIORITY[old], reason, left)
                self.etl.hook(us, 0x0524, body, cpu=cpu)
        return self.etl.bytes()

    def _compact(self, cpu, switches):
        for first in range(0, len(switches), 7):
            batch = switches[first : first + 7]
            tids = sorted({old for _, old, *_ in batch if old})
            ticks = self.etl.ticks(batch[0][0])
            padded = [*tids, *[0] * (16 - len(tids))]
            body = struct.pack("<q16I16b", ticks, *padded, *(max(PRIORITY[tid] - 2, 0) for tid in padded))
            for us, old, _, left, reason in batch:
                delta, ticks = self.etl.ticks(us) - ticks, self.etl.ticks(us)
                code = min(reason, _WAIT_REASONS - 1) if left == WAITING else _WAIT_REASONS + left
                if old == 0:
                    body += (
                        struct.pack("<H", delta << 2) if delta < 2**14 else struct.pack("<I", delta << 2 | 1)
                    )
                elif delta < 2**12:
                    body += struct.pack("<I", 2 | tids.index(old) << 2 | 2 << 6 | code << 9 | delta << 15)
                else:
                    rest = tids.index(old) | code << 4 | PRIORITY[old] << 10 | 0x1FFFF << 15
                    body += struct.pack("<II", 3 | delta << 2, rest)
            self.etl.hook(batch[-1][0], 0x0525, body, cpu=cpu)


def pauses(**options):
    """GC 1 is ordinary. fixtures/gc/README.md lists the others."""
    scene = Scene(**options)
    for cpu in CPUS:
        scene.burst(1000 + 100 * cpu, 1050 + 100 * cpu, cpu, BACKUP, EXE + 8)
    scene.gc(10_000, 1)

    scene.gc(100_000, 2, work=(100, 20_100, 120))
    scene.burst(100_050, 120_050, CPUS[1], POLLER, POLL, then=HEAPS[1])
    scene.burst(101_000, 119_000, CPUS[2], BACKUP, EXE + 8, then=HEAPS[2])  # while heap 2 spins in the join

    scene.gc(200_000, 3, work=(100, 110, 30_100))
    scene.burst(199_000, 230_100, 3, LOCKER, FREE)
    scene.run(200_050, CPUS[2], 0, WAITING, ALERT_BY_THREAD_ID)
    scene.ready(230_050, 3, HEAPS[2])
    scene.etl.walk(230_050, 230_050, APP, LOCKER, [FREE, ROOT], 3)
    scene.run(230_054, CPUS[2], HEAPS[2], stopped_at=NTDLL + 0x500)

    scene.gc(300_000, 4, work=(25_000, 110, 10_120))
    scene.burst(300_050, 310_050, CPUS[2], BACKUP, EXE + 8, then=HEAPS[2])  # heap 2 has time to spare

    scene.gc(400_000, 5, suspension=15_000, work=(3000, 3010, 3020))
    scene.burst(399_000, 414_990, 3, LOOPER, CONVOLVE)
    scene.burst(399_000, 430_000, 4, NATIVE, EXE + 12)  # need not stop

    restart = scene.gc(500_000, 6, work=(100, 110, 2000), resumed=(0, 12_000, 0))
    scene.run(500_200, CPUS[1], 0)
    scene.run(501_000, CPUS[1], BACKUP, leaf=EXE + 8)
    scene.ready(restart + 2, CPUS[2], HEAPS[1])
    scene.run(restart + 12_002, CPUS[1], HEAPS[1])

    scene.gc(600_000, 7, work=(100, 18_100, 17_120))
    scene.burst(600_050, 618_050, CPUS[1], POLLER, POLL, then=HEAPS[1])
    scene.burst(600_050, 617_050, CPUS[2], BACKUP, EXE + 8, then=HEAPS[2])
    return scene


if __name__ == "__main__":
    FIXTURE.write_bytes(pauses().bytes())
