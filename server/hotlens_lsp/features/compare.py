"""The comparison of a trace with a baseline."""

from typing import Any

from hotlens.errors import UsageError
from hotlens.reports.compare.basis import BASES
from hotlens.reports.compare.labels import BASIS_USES
from hotlens.reports.results import Json
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import OpenTrace, State


def register(server: HotlensServer) -> None:
    server.on_query("hotlens/diff", _diff)
    server.on_command("selectBasis", lambda basis: select_basis(server, basis))


async def select_basis(server: HotlensServer, basis: object = None) -> None:
    """Asks which, if none is given."""

    def with_baseline(state: State) -> OpenTrace:
        opened = state.trace_of(Params(None))
        if opened.baseline is None:
            raise UsageError("No baseline is selected")
        return opened

    def apply(state: State) -> None:
        opened = with_baseline(state)
        if baseline := state.baseline_of(Params({"basis": basis}), opened):
            opened.compare(baseline, opened.filter)  # a basis that does not fit changes nothing
            opened.baseline = baseline

    await server.work(with_baseline)
    if basis is None:
        offered = {f"{each}: {BASIS_USES[each]}": each for each in BASES}
        if (answer := await server.ask("Compare costs", list(offered))) is None:
            return
        basis = offered.get(answer)
    await server.work(apply)
    await server.announce_change()


def _diff(state: State, raw: Any) -> Json:
    params = Params(raw)
    opened = state.trace_of(params)
    baseline = state.baseline_of(params, opened)
    if baseline is None:
        raise UsageError("No baseline is selected. Give baselineId")
    chosen = params.filter() or opened.filter
    # A question that names its own baseline is the command's: its filter is of both sides.
    is_of_both = params.has("baselineId") and params.filter() is not None
    return opened.session.diff(
        baseline.trace.session,
        chosen,
        baseline_filter=baseline.filter if is_of_both else opened.selection_in(baseline, chosen),
        basis=baseline.basis,
        **params.given(limit=int, fail_above=float),
    )
