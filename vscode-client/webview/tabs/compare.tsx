/** Before and after: the differential flame graph, beside the functions that changed most. */
import { asBaseline } from "../../src/server/choosing";
import { BASES } from "../../src/view/messages";
import { FlameTab } from "../flame/flameTab";
import { formatChange, formatValue, UNKNOWN } from "../format";
import { post, useQuery } from "../host";
import type { ChangeFields } from "../../src/server/protocol";
import type { Selecting } from "../selection";
import { Table } from "../table";
import { Empty } from "../widgets";
import { BaselineBar } from "./baselineBar";
import { RouteChanges, trend } from "./routeChanges";

const LIMIT = 200;

function shortLabel({ before, after, change, significant }: ChangeFields): string {
  if (before === null || after === null || (change === null && before > 0)) {
    return UNKNOWN;
  }
  const text = change === null ? "new" : formatChange(change);
  return significant ? text : `${text} (noise)`;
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
    selection.baseline ? { filter, limit: LIMIT } : null,
    selection.baseline,
  );
  // All routes stay listed while one is chosen.
  const isNarrowed = (filter.route ?? filter.request ?? null) !== null;
  const ofAllRoutes = useQuery(
    "diff",
    selection.baseline && isNarrowed ? { filter: { ...filter, route: null, request: null }, limit: LIMIT } : null,
    [selection.baseline?.traceId, selection.baseline?.filter],
  );
  const routes = (ofAllRoutes.data ?? data)?.routes;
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
  const [unit, scale] = [data?.unit ?? null, data?.scale ?? 1];
  // Where another basis may be the right one, a bare "Change" would claim too much.
  const named = data?.otherBasis ? BASES.find(({ basis }) => basis === data.basis) : undefined;
  return (
    <>
      {bar}
      {!!routes?.length && <RouteChanges selecting={props.selecting} routes={routes} />}
      <div class="lead" aria-busy={isBusy}>
        {data && <b class={trend(data.whole)}>In all, {data.whole.label}.</b>} {data?.comparison}
        {data?.warnings.map((warning) => (
          <div class="warning">{warning}</div>
        ))}
      </div>
      <FlameTab
        selecting={selecting}
        isDifferential
        table={(chosen, onChoose) => (
          <Table
            label="Changes"
            columns={[
              { title: "Function", cell: (row) => row.shortName },
              {
                title: scale === 1 ? "Before" : `Before × ${String(Number(scale.toPrecision(2)))}`,
                width: scale === 1 ? 66 : 96,
                isFigure: true,
                cell: (row) => formatValue(row.scaledBefore, unit),
              },
              { title: "After", width: 66, isFigure: true, cell: (row) => formatValue(row.after, unit) },
              {
                title: named?.label ?? "Change",
                width: 104,
                cell: (row) => <span class={trend(row)}>{shortLabel(row)}</span>,
              },
            ]}
            rows={data?.functions ?? []}
            hint={({ name, label }) => `${name}\n${label}`}
            isSelected={({ id }) => id !== null && id === chosen}
            onSelect={({ id }) => id !== null && onChoose(id)}
            onOpen={({ id }) => id !== null && post({ kind: "source", params: { function: id } })}
            isBusy={isBusy}
          />
        )}
      />
    </>
  );
}
