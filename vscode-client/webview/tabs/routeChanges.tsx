/** How each route's latency changed. Choosing one narrows both sides to it. */
import { choosingRequests } from "../../src/server/choosing";
import type { PercentileChange, RouteChange } from "../../src/server/protocol";
import { printable } from "../../src/text";
import { formatChange, formatCount, formatMs } from "../format";
import type { Selecting } from "../selection";
import { Column, Table } from "../table";

export function trend({ change, significant }: { change: number | null; significant: boolean }): string {
  return significant ? ((change ?? 1) > 0 ? "more" : "less") : "muted";
}

function shortLabel({ beforeMs, afterMs, change, judged, significant }: PercentileChange): string {
  if (beforeMs === null || afterMs === null) {
    return beforeMs === null ? "new" : "gone";
  }
  return !judged || change === null ? "too few" : `${formatChange(change)}${significant ? "" : " (noise)"}`;
}

function changeColumn(title: string, field: "p50" | "p90" | "p99"): Column<RouteChange> {
  const cell = (row: RouteChange) => <span class={trend(row[field])}>{shortLabel(row[field])}</span>;
  return { title, width: 104, isFigure: true, isDetail: field !== "p50", sortKey: (row) => row[field].change, cell };
}

function medianColumn(title: string, field: "beforeMs" | "afterMs"): Column<RouteChange> {
  const cell = ({ p50 }: RouteChange) => p50[field] !== null && formatMs(p50[field]);
  return { title, width: 66, isFigure: true, sortKey: ({ p50 }) => p50[field], cell };
}

const COLUMNS: Column<RouteChange>[] = [
  { title: "Route", sortKey: ({ route }) => route, cell: ({ route }) => printable(route) },
  {
    title: "Requests",
    width: 90,
    isFigure: true,
    isDetail: true,
    sortKey: ({ afterCount }) => afterCount,
    cell: ({ beforeCount, afterCount }) => `${formatCount(beforeCount)} → ${formatCount(afterCount)}`,
  },
  medianColumn("Before", "beforeMs"),
  medianColumn("After", "afterMs"),
  changeColumn("Median", "p50"),
  changeColumn("p90", "p90"),
  changeColumn("p99", "p99"),
];

interface Props {
  selecting: Selecting;
  routes: RouteChange[];
  count: number;
}

export function RouteChanges({ selecting, routes, count }: Props) {
  const { trace, filter, select } = selecting;
  const choose = (route: string | null) => select(choosingRequests(trace, filter, route, null));
  return (
    <div class="routes changed" style={{ "--rows": routes.length + 1 }}>
      <Table
        label="Changes of routes"
        columns={COLUMNS}
        rows={routes}
        excerpt={count > routes.length && `the first ${routes.length} of ${formatCount(count)} routes`}
        hint={({ route, label }) => `${printable(route)}\n${label}`}
        isSelected={({ route }) => route === filter.route}
        onSelect={({ route, beforeCount, afterCount }) => beforeCount && afterCount && choose(route)}
        onClear={() => choose(null)}
      />
    </div>
  );
}
