"""A file with many types, whose names recur in other namespaces."""

from hotlens import Filter, open_trace
from hotlens.source.languages.csharp.placement import Placer
from tests.support.nettrace_writer import NettraceWriter


def test_only_the_types_that_a_file_declares_are_placed_in_it(tmp_path, monkeypatch):
    writer, placed, place_all = NettraceWriter(), [], Placer.place_all
    for ms, (space, kind) in enumerate((space, kind) for space in range(6) for kind in range(6)):
        writer.sample(ms, [writer.method("Run", f"Space{space}.Kind{kind}")])
    (tmp_path / "trace.nettrace").write_bytes(writer.finish())
    source = tmp_path / "All.cs"
    source.write_text(
        "".join(
            f"namespace Space{n} {{ class Kind{n} {{\n  static void Run() {{}}\n}} }}\n" for n in range(6)
        )
    )

    def counted(placer, names, *others):
        placed.extend(names)
        return place_all(placer, names, *others)

    monkeypatch.setattr(Placer, "place_all", counted)
    session = open_trace(tmp_path / "trace.nettrace", workspace=tmp_path)
    assert len(session.sources.lenses(session.profile(Filter(metric="wall")), source, None)) == 6
    assert len(placed) == 6
