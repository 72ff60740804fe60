""".NET's and V8's functions are the same rows and lenses as in those runtimes' own traces."""

import pytest

from hotlens.model.code import Tier
from hotlens.runtimes.v8.perf_map import script_code
from hotlens.source.outline import Position
from tests.support.exchange import lens_lines, opened
from tests.support.paths import FIXTURES
from tests.support.sessions import folded_stacks, rows_by_name, session_of

APP = {"app.js": "function weigh(n) {\n}\nfunction main() {\n  run(() => 1);\n}\n"}
OVEN = {
    "Oven.cs": """namespace Kiln;
class Oven {
  int Heat(int by) => by;
  int Heat(string by) => 1;
  void Vent() {}
}"""
}


def as_perf(stacks):
    return "".join(
        f"app 7 1.{number:06d}: 1000000 cpu-clock:\n"
        + "".join(f"\t 7f00 {name}+0x1a (/tmp/perf-7.map)\n" for name in reversed(stack))
        for number, stack in enumerate(stacks)
    )


def as_folded(stacks):
    return "".join(f"app;{'_[j];'.join(stack)}_[j] 1\n" for stack in stacks)


@pytest.mark.parametrize("write", [as_perf, as_folded])
def test_v8_s_tiers(write, tmp_path):
    kinds = ("JS:~", "JS:^", "JS:+'", "LazyCompile:*", "Function:^")
    stacks = [("JS:~main /srv/app.js:3:14", f"{kind}weigh /srv/app.js:1:15") for kind in kinds]
    session = opened(tmp_path, write([*stacks, ("JS:*main /srv/app.js:3:14", "JS:* /srv/app.js:4:7")]), APP)
    assert [
        rows_by_name(session)[name]["totalSamples"] for name in ("weigh", "main", "(anonymous) (app.js:4)")
    ] == [5, 6, 1]
    assert lens_lines(session, tmp_path / "app.js") == {1: 5, 3: 6, 4: 1}


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("JS:*get total /my app/a.js:8:12", ("/my app/a.js", "get total", 8, 12, Tier.OPTIMIZED)),
        ("Script:~ file:///srv/a.mjs:1:1", ("file:///srv/a.mjs", "", 1, 1, Tier.INTERPRETED)),
        ("LazyCompile:~Module._load module.js:280", ("module.js", "Module._load", 280, 0, Tier.INTERPRETED)),
        ("JS:^read node:fs:441:22", ("node:fs", "read", 441, 22, Tier.BASELINE)),
        ("JS::Evaluate", None),
        ("Function::Call(int)", None),
        ("parse /src/a.c:3:9", None),
    ],
)
def test_v8_s_names(symbol, expected):
    found = script_code(symbol)
    assert expected == (
        found and (found.url, found.function.name, found.function.line, found.function.column, found.tier)
    )


@pytest.mark.parametrize("write", [as_perf, as_folded])
def test_dotnet_s_tiers(write, tmp_path):
    heat, vent = (
        "instance int32 [Kiln] Kiln.Oven::Heat(int32)",
        "instance void [Kiln] Kiln.Oven::Vent()[MinOptJitted]",
    )
    stacks = [
        (vent, f"{heat}[QuickJitted]"),
        (vent, f"{heat}[OptimizedTier1]"),
        (vent, f"{heat}[QuickJitted]", f"{heat}[OptimizedTier1OSR]"),
        (vent, "instance int32 [Kiln] Kiln.Oven::Heat(string)[QuickJitted]"),
    ]
    session = opened(tmp_path, write(stacks), OVEN)
    found = {stack.removeprefix("app;"): count for stack, count in folded_stacks(session).items()}
    assert found == {"Oven.Vent();Oven.Heat(int)": 3, "Oven.Vent();Oven.Heat(string)": 1}
    assert lens_lines(session, tmp_path / "Oven.cs") == {3: 3, 4: 1, 5: 4}


def test_a_precompiled_method_is_one_row_with_its_later_tier(tmp_path):
    text = as_perf([("instance int32 [Kiln] Kiln.Oven::Heat(int32)[OptimizedTier1]",)])
    text += (
        "app 7 2.0: 1000000 cpu-clock:\n\t 10 System.Int32 Kiln.Oven::Heat(System.Int32) (/srv/Kiln.dll)\n"
    )
    assert folded_stacks(opened(tmp_path, text)) == {"Oven.Heat(int)": 2}


def test_names_cut_at_their_parameters_give_overloads_no_lens(tmp_path):
    session = opened(
        tmp_path, "app;instance void [Kiln] Kiln.Oven::Vent;instance int32 [Kiln] Kiln.Oven::Heat 3\n", OVEN
    )
    assert lens_lines(session, tmp_path / "Oven.cs") == {5: 3}


def test_trace_event_s_names_in_folded_stacks(tmp_path):
    session = opened(tmp_path, "Kiln!Kiln.Oven.Vent();Kiln!Kiln.Oven.Heat(class System.String) 3\n", OVEN)
    assert lens_lines(session, tmp_path / "Oven.cs") == {4: 3, 5: 3}


def test_a_real_perf_recording_of_dotnet_has_the_rows_and_lenses_of_a_nettrace():
    source = FIXTURES / "orders/src"

    def declared(name):
        session = session_of(FIXTURES / "orders" / name, source)
        places = map(session.sources.index.locate, range(len(session.trace.functions)))
        return [
            (place, each.name) for place, each in zip(places, session.trace.functions, strict=True) if place
        ]

    own, by_perf = dict(declared("cpu-gc.nettrace")), declared("perf-map.perf.gz")
    assert len(dict(by_perf)) == len(by_perf)
    shared = [(name, own[place]) for place, name in by_perf if place in own]
    assert len(shared) >= 18
    # Where an iterator's stub was never sampled, nothing tells its parameters.
    assert [pair for pair in shared if pair[0] != pair[1] and not pair[0].endswith("(...)")] == []


@pytest.mark.parametrize(
    ("stack", "has_lens"),
    [
        ("main;serve;fread;_IO_file_underflow;read;entry_SYSCALL_64;ksys_read", False),
        ("main;serve;_IO_file_underflow;read", False),
        ("main;serve;read;el0t_64_sync_[k];el0_svc_[k]", False),
        ("main;serve;asm_exc_page_fault;handle_mm_fault;read", False),
        ("main;serve;read;asm_exc_page_fault;handle_mm_fault", True),
        ("main;serve;read;__GI___libc_malloc", True),
        ("main;serve;qsort;__GI___qsort_r;read", True),
    ],
)
def test_a_bare_name_that_the_stack_shows_to_be_a_library_s(stack, has_lens, tmp_path):
    files = {"cfg.c": "static int read(const char *key) { return 0; }\nint serve(void) { return 0; }\n"}
    session = opened(tmp_path, f"{stack} 9\nmain;serve 1\n", files)
    assert lens_lines(session, tmp_path / "cfg.c") == {2: 10} | ({1: 9} if has_lens else {})
    assert (
        "library's" in session.sources.index.explain(tmp_path / "cfg.c", Position(0, 12)).reason
    ) != has_lens


def test_the_kernel_s_namesake_takes_no_lens_from_the_program_s(tmp_path):
    text = "main;schedule 2\nmain;poll;entry_SYSCALL_64;schedule 9\n"
    assert lens_lines(opened(tmp_path, text, {"a.c": "void schedule(void) {}\n"}), tmp_path / "a.c") == {1: 2}
