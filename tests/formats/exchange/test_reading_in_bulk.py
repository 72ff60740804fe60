"""What is read a block at a time must come out as it does line by line, or sample by sample."""

import gzip
import random
from collections import Counter

import numpy as np
import pytest

from hotlens import TraceError
from hotlens.formats.folded import reader as folded_reader
from hotlens.formats.folded.labels import Labels
from hotlens.formats.perf import scanner
from hotlens.formats.perf.plain_samples import PlainSamples
from hotlens.formats.pprof import samples
from hotlens.formats.pprof.messages import PackedProfile, Profile
from hotlens.ingest import decoding
from hotlens.named_frames.distinct import DistinctStacks
from hotlens.named_frames.stacks import PackedStacks
from hotlens.store.parsing import parse_trace
from tests.formats.test_contract import plain
from tests.support.paths import FIXTURES

PERF_LINES = [
    b"",
    b"\t",
    b"# a comment",
    b"some other output",
    b"  a.c:12",
    b"  b.c:3 (inlined)",
    b"\t 12 f+0x1 (inlined)",
    b"    ab12 spaced (/app)",
    b"app 1 1.000000: PERF_RECORD_LOST lost 5",
    b"app 1 5.123456789: cycles:",
    b"app\t1/2 [001] 7.000001: 55 cpu-clock:",
    *5 * [b"  app 12 5.000001:  100 cycles:  ffffffff81000000 idle+0x1 ([kernel.kallsyms])"],
]
LABELS = (
    "main|a||c d| e|[unknown]|[u8; 4]|Lx/Y;::pay|f(ILa/B;)V|g()La/B;|thread (12): T|thread (12): U|app-1/2"
    '|sh:12|g+0x1|do_syscall_64|größe|P1;T2|process 3:"py a"|process 4:"x\ny"|m (a.py:3)|x 5|y |#z'
)


def read(content, folder):
    (folder / "trace").write_bytes(content)
    return parse_trace(folder / "trace")


def perf_lines(name):
    return gzip.decompress((FIXTURES / f"ledger/{name}.perf.gz").read_bytes()).split(b"\n")


def counted_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


@pytest.mark.parametrize("seed", range(30))
def test_perf_text_with_stray_lines(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    lines = perf_lines(draw.choice(["cpp-lines", "rust", "java"]))[:400]
    for _ in range(draw.choice([0, 3, 30])):
        at = draw.randrange(5, len(lines))
        lines[at : at + draw.randrange(2)] = draw.choices(PERF_LINES, k=draw.randrange(5))
    text = draw.choice([b"\n", b"\r\n", b"\r"]).join(lines)
    with monkeypatch.context() as patch:
        patch.setattr(decoding, "_CHUNK_BYTES", draw.choice([1500, 2**20]))
        in_bulk = read(text, tmp_path)
    monkeypatch.setattr(PlainSamples, "take", by_line)
    assert plain(in_bulk) == plain(read(text, tmp_path))


def by_line(plain_samples, lines):
    tabbed = (row for row, line in enumerate(lines.block.text.split(b"\n"), 1) if line[:1] == b"\t")
    plain_samples.first_tab = next(tabbed)
    return [(0, len(lines.block.start))]


@pytest.mark.parametrize(
    "sample",
    [
        "app 7 {}.000000: 10 cpu-clock:\n\t 1a2b main (/app)\n  a.c:1\n\n",
        " app 7 {}.000000: 10 cycles: 1a2b main (/app)\n",
    ],
)
def test_usual_perf_samples_are_not_parsed_one_by_one(sample, tmp_path, monkeypatch):
    parsed = counted_calls(monkeypatch, scanner, "timed_heading")
    trace = read("".join(map(sample.format, range(1, 1001))).encode(), tmp_path)
    assert (trace.events, trace.functions.names, len(parsed)) == (1000, ["main"], 2)


@pytest.mark.parametrize("seed", range(30))
def test_folded_stacks_with_odd_names(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    labels, counts = draw.sample(LABELS.split("|"), 8), [*5 * [" 1", " 30", " 0"], " 1.5", "", " 7 ", "\t2"]
    lines = [";".join(draw.choices(labels, k=draw.randrange(6))) + draw.choice(counts) for _ in range(100)]
    head = "# austin: 3\n# mode: wall\n" if seed % 5 == 0 else "main;run;go 3\n" * 300
    text = (head + "\n".join(lines)).encode()
    with monkeypatch.context() as patch:
        patch.setattr(decoding, "_CHUNK_BYTES", draw.choice([500, 2**20]))
        in_bulk = read(text, tmp_path)
    monkeypatch.setattr(folded_reader, "_MOST_WAITING", 7)
    monkeypatch.setattr(Labels, "of_lines", lambda _, cut: (cut.pieces, np.zeros(len(cut.number), np.bool_)))
    assert plain(in_bulk) == plain(read(text, tmp_path))


def test_usual_folded_lines_are_not_split_one_by_one(tmp_path, monkeypatch):
    split = counted_calls(monkeypatch, folded_reader.syntax, "split_stack")
    trace = read("".join(f"main;[unknown];work{each} 2\n" for each in range(1000)).encode(), tmp_path)
    assert (trace.metrics[0].weight.sum(), len(split)) == (2000, 1)


def test_short_stacks_of_small_numbers_are_told_apart():
    stacks = [[], *([one] for one in range(40)), *([one, other] for one in range(40) for other in range(40))]
    assert DistinctStacks().number(PackedStacks.listed(stacks).runs).tolist() == list(range(len(stacks)))


def some_profile(draw):
    """With what it holds: the count of each thread and stack."""
    profile = Profile(string_table=[b"", b"samples", b"count", b"tid", b"other", b"f5", b"f6", b"f7"])
    profile.sample_type.add(type=1, unit=2)
    names = {2**63 + 1: ["f5"], 2: ["f6", "f7"], 300: ["f7"]}
    for number in (5, 6, 7):
        profile.function.add(id=number, name=number)
    for number, inlined in names.items():
        profile.location.add(id=number, line=[{"function_id": int(each[1])} for each in inlined])
    held = Counter()
    for _ in range(40):
        ids, count = draw.choices(list(names), k=draw.randrange(4)), draw.randrange(1, 9)
        labels = [{"key": draw.choice([3, 4]), "num": draw.randrange(1, 4)} for _ in range(draw.randrange(3))]
        profile.sample.add(location_id=ids, value=[count], label=labels)
        tid = {each["key"]: each["num"] for each in labels}.get(3)
        held[tid, *([name for each in ids for name in names[each]][::-1] or ["[no stack]"])] += count
    return profile, held


@pytest.mark.parametrize("seed", range(5))
def test_pprof_samples_keep_their_own_locations_values_and_labels(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "_BATCH", 7)
    profile, held = some_profile(random.Random(seed))
    trace, found = read(profile.SerializeToString(), tmp_path), Counter()
    metric, tree = trace.metrics[0], trace.raw_calls
    for thread, stack, weight in zip(metric.thread, metric.stack, metric.weight, strict=True):
        names = (trace.functions[each].name for each in tree.functions_to(tree.node_of_stack[stack]))
        found[trace.threads[thread].tid, *names] += weight
    assert found == held


@pytest.mark.parametrize("field", [b"\x0a", b"\x12", b"\x1a", b"\x22"])
def test_a_pprof_sample_that_runs_into_the_next_is_refused(field, tmp_path):
    whole = some_profile(random.Random(1))[0]
    whole.sample.extend(list(whole.sample) * 20)  # past the head, by which a file is known
    for length in range(1, 60):
        profile = PackedProfile.FromString(whole.SerializeToString())
        profile.sample[-5] += field + bytes([length])
        with pytest.raises(TraceError, match="damaged"):
            read(profile.SerializeToString(), tmp_path)
