/** Before and after: the differential flame graph, beside the functions that changed most. */
import { asBaseline } from "../../src/server/choosing";
import { FlameTab } from "../flame/flameTab";
import { post, useQuery } from "../host";
import type { Selecting } from "../selection";
import { Empty } from "../widgets";
import { BaselineBar } from "./baselineBar";
import { ChangeTable } from "./changeTable";
import { RouteChanges, trend } from "./routeChanges";

const MOST_ROUTES = 200;
const MOST_OPEN_WARNINGS = 2;

/** Many would leave the graph no room. */
function Warnings({ warnings }: { warnings: string[] }) {
  const lines = warnings.map((warning) => <div class="warning">{warning}</div>);
  return lines.length <= MOST_OPEN_WARNINGS ? (
    <>{lines}</>
  ) : (
    <details>
      <summary class="warning">{lines.length} warnings: this comparison may mislead</summary>
      {lines}
    </details>
  );
}

function NoBaseline({ selecting: { trace, filter, range, setBaseline } }: { selecting: Selecting }) {
  if (!trace.metrics.length) {
    return (
      <Empty title="No samples to compare" notes={trace.notes.filter(({ code }) => code === "no-samples")} />
    );
  }
  const useRange = () => setBaseline({ baselineId: trace.traceId, baselineFilter: asBaseline(filter) });
  return (
    <Empty title="Compare with a baseline">
      <p>
        Choose a trace from before your change. Or select a range, make it the baseline, and then select
        another. The lenses and this tab will show what changed.
      </p>
      <div class="bar">
        <button class="primary" onClick={() => post({ kind: "chooseBaseline" })}>
          Choose a trace…
        </button>
        <button disabled={!range} onClick={useRange}>
          Use the selected range
        </button>
      </div>
    </Empty>
  );
}

export function CompareTab(props: { selecting: Selecting }) {
  // A comparison is too slow to follow a drag.
  const selecting = { ...props.selecting, filter: props.selecting.selection.filter };
  const { filter, selection } = selecting;
  const { data, error, isBusy } = useQuery(
    "diff",
    selection.baseline ? { filter, limit: MOST_ROUTES } : null,
    selection.baseline,
  );
  // All routes stay listed while one is chosen.
  const isNarrowed = (filter.route ?? filter.request ?? null) !== null;
  const ofAllRoutes = useQuery(
    "diff",
    selection.baseline && isNarrowed
      ? { filter: { ...filter, route: null, request: null }, limit: MOST_ROUTES }
      : null,
    [selection.baseline?.traceId, selection.baseline?.filter],
  );
  const { routes, routeCount } = ofAllRoutes.data ?? data ?? {};
  if (!selection.baseline) {
    return <NoBaseline selecting={selecting} />;
  }
  const bar = <BaselineBar selecting={selecting} baseline={selection.baseline} />;
  if (error) {
    return (
      <>
        {bar}
        <Empty title={error} />
      </>
    );
  }
  return (
    <>
      {bar}
      {!!routes?.length && <RouteChanges selecting={props.selecting} routes={routes} count={routeCount ?? 0} />}
      <div class="lead comparison" tabIndex={0} aria-busy={isBusy}>
        {data && <b class={trend(data.whole)}>In all, {data.whole.label}.</b>} {data?.comparison}
        <Warnings warnings={data?.warnings ?? []} />
      </div>
      <FlameTab
        selecting={selecting}
        isDifferential
        table={(_chosen, _onChoose, listing) => <ChangeTable {...{ selecting, listing }} />}
      />
    </>
  );
}
