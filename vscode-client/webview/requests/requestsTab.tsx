/** The routes, their slowest requests, and the waterfall of one. Choosing either narrows the selection. */
import { useState } from "preact/hooks";
import { choosingRequests } from "../../src/server/choosing";
import type { Filter, RouteLatency, SlowRequest } from "../../src/server/protocol";
import { printable } from "../../src/text";
import { formatCount, formatMoment, formatMs } from "../format";
import { useQuery } from "../host";
import type { Selecting } from "../selection";
import { Split } from "../splitter";
import { Column, Table } from "../table";
import { Empty, Meter, Remedy } from "../widgets";
import { partLabel, PartsBar, partsOf } from "./parts";
import { WaterfallPane } from "./waterfall";

const LIMIT = 50;

/** The first row stands for all routes, and has no route. */
type RouteRow = Partial<RouteLatency> & { count: number };

function routeColumns(mostMs: number): Column<RouteRow>[] {
  const time = (title: string, field: "p50Ms" | "p90Ms" | "p99Ms" | "maxMs"): Column<RouteRow> => ({
    title,
    width: 56,
    isFigure: true,
    isDetail: field === "p90Ms" || field === "maxMs",
    sortKey: (row) => row[field],
    cell: (row) => row[field] !== undefined && formatMs(row[field]),
  });
  return [
    {
      title: "Route",
      sortKey: ({ route }) => route,
      cell: ({ route }) => (route === undefined ? "All routes" : printable(route)),
    },
    { title: "Count", width: 46, isFigure: true, sortKey: ({ count }) => count, cell: ({ count }) => formatCount(count) },
    time("Median", "p50Ms"),
    time("p90", "p90Ms"),
    time("p99", "p99Ms"),
    time("Max", "maxMs"),
    {
      title: "Total",
      width: 70,
      isFigure: true,
      isDetail: true,
      sortKey: ({ totalMs }) => totalMs,
      cell: ({ totalMs }) => totalMs !== undefined && <Meter share={totalMs / mostMs}>{formatMs(totalMs)}</Meter>,
    },
  ];
}

function requestColumns(longestMs: number): Column<SlowRequest>[] {
  const pathOf = ({ path, route }: SlowRequest) => path ?? printable(route);
  return [
    { title: "Slowest", share: 0.55, sortKey: pathOf, cell: pathOf },
    {
      title: "At",
      width: 60,
      isFigure: true,
      isDetail: true,
      isAscending: true,
      sortKey: ({ startMs }) => startMs,
      cell: ({ startMs }) => formatMoment(startMs),
    },
    {
      title: "Time",
      width: 56,
      isFigure: true,
      sortKey: ({ durationMs }) => durationMs,
      cell: ({ durationMs }) => formatMs(durationMs),
    },
    { title: "Parts", share: 0.45, isOneLine: true, cell: (row) => <PartsBar request={row} longestMs={longestMs} /> },
  ];
}

export function RequestsTab({ selecting }: { selecting: Selecting }) {
  const { trace, filter } = selecting;
  // A trace that cannot tell a request's work refuses the filter, but its lists can still be narrowed.
  const [lastChoice, setLastChoice] = useState<Filter>({});
  const { route = null, request = null } = selecting.error ? { ...filter, ...lastChoice } : filter;
  const choose = (route: string | null, request: number | null) => {
    setLastChoice({ route, request });
    selecting.select(choosingRequests(trace, filter, route, request));
  };
  const around = { process: filter.process, fromMs: filter.fromMs, toMs: filter.toMs };
  const all = useQuery("requests", { filter: around, limit: LIMIT });
  const ofRoute = useQuery("requests", route === null ? null : { filter: { ...around, route }, limit: LIMIT });
  if (!all.data) {
    return all.error ? <Empty title={all.error} /> : null;
  }
  const { count, routes, routeCount, summary, remedy } = all.data;
  if (!count) {
    return (
      <Empty title={summary}>
        <p>{remedy && <Remedy text={remedy} />}</p>
      </Empty>
    );
  }
  const listed = route === null ? all : ofRoute;
  const slowest = listed.data?.slowest ?? [];
  const hint = (row: SlowRequest) =>
    `Request ${row.id} of ${printable(row.route)}\n${partsOf(row).map(partLabel).join(" · ")}`;
  return (
    <div class="requests">
      <Split name="requests" share="44%" favoursSecond>
        <>
          <div class="routes" style={{ "--rows": routes.length + 2 }}>
            <Table<RouteRow>
              label="Routes"
              columns={routeColumns(routes[0]?.totalMs ?? 1)}
              rows={[{ count }, ...routes]}
              pinned={1}
              excerpt={routeCount > routes.length && `the ${formatCount(routes.length)} costliest routes`}
              hint={(row) => (row.route === undefined ? summary : printable(row.route))}
              isSelected={(row) => (row.route ?? null) === route}
              onSelect={(row) => choose(row.route ?? null, null)}
              onClear={() => choose(null, null)}
              isBusy={all.isBusy}
            >
              {routeCount > routes.length && `${routes.length} of ${formatCount(routeCount)} routes.`}
            </Table>
          </div>
          <Table
            label="Slowest requests"
            columns={requestColumns(slowest[0]?.durationMs ?? 1)}
            rows={slowest}
            excerpt={(listed.data?.count ?? 0) > slowest.length && `the ${slowest.length} slowest requests`}
            listing={route ?? ""}
            hint={hint}
            isSelected={({ id }) => id === request}
            onSelect={({ id }) => choose(route, id)}
            onClear={() => choose(route, null)}
            isBusy={listed.isBusy}
          >
            {listed.error ?? (listed.data?.count === 0 && listed.data.summary)}
          </Table>
        </>
        {(request !== null || slowest.length > 0) && (
          <WaterfallPane
            filter={request === null ? { ...around, route } : { request }}
            onChoose={(id) => choose(route, id)}
          />
        )}
      </Split>
    </div>
  );
}
