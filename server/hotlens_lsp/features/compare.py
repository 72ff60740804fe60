"""The comparison of a trace with a baseline."""

from msgspec import UNSET, UnsetType

from hotlens import Filter
from hotlens.errors import UsageError
from hotlens.reports.compare.results import Diff, DiffGroup, DiffSort
from hotlens.session.editing import Basis
from hotlens.session.editing.results import TraceId
from hotlens.session.editing.state import EditorState
from hotlens.session.requests import Count, Percentage
from hotlens_lsp.server import HotlensServer


def register(server: HotlensServer) -> None:
    @server.on_query("hotlens/diff")
    def diff(
        state: EditorState,
        trace_id: TraceId | None = None,
        filter: Filter | None = None,
        baseline_id: TraceId | UnsetType | None = UNSET,
        baseline_filter: Filter | None = None,
        basis: Basis | None = None,
        limit: Count = 30,
        fail_above: Percentage | None = None,
        group: DiffGroup = "function",
        only_mine: bool = False,
        search: str = "",
        sort: DiffSort = "significance",
        reverse: bool = False,
    ) -> Diff:
        """[What changed](compare.md) since the selected baseline.

        The baseline params of `hotlens/select` change that for one answer. Given both a `baselineId` and a
        `filter`, it applies that filter to both sides, as the command does.

        fail_above: A percentage, past which growth is a regression.
        group: List namespaces, modules or npm packages. Ids are then of groups.
        only_mine: List only the workspace's code.
        search: List only names that hold all these words.
        sort: By a figure, the largest come first.
        reverse: Turn that order round.
        """
        opened = state.trace(trace_id)
        baseline, chosen = (
            state.baseline_of(opened, baseline_id, baseline_filter, basis),
            filter or opened.filter,
        )
        if baseline is None:
            raise UsageError("No baseline is selected. Give baselineId")
        is_of_both = baseline_id is not UNSET and filter is not None
        theirs = baseline.filter if is_of_both else opened.selection_in(baseline, chosen)
        return opened.session.diff(
            baseline.trace.session,
            chosen,
            baseline_filter=theirs,
            basis=baseline.basis,
            limit=limit,
            fail_above=fail_above,
            group=group,
            only_mine=only_mine,
            search=search,
            sort=sort,
            reverse=reverse,
        )
