/** The pauses, and the verdict on the chosen one. */
import type { Collection, Pause, SortOf } from "../../src/server/protocol";
import { formatBytes, formatCount, formatMoment, formatMs, UNKNOWN } from "../format";
import { useOrder, useQuery } from "../host";
import type { Selecting } from "../selection";
import { Split } from "../splitter";
import { Column, Table } from "../table";
import { PAUSE_LENGTHS, pauseColor } from "../timeline/gcLanes";
import { Empty, Legend, Meter } from "../widgets";
import { VerdictPane } from "./verdict";

type GcColumn = Column<Collection, SortOf<"gcPauses">>;

const LIMIT = 300;

interface Props {
  selecting: Selecting;
  pause: Pause | null;
  onPause: (pause: Pause) => void;
}

/** A finding in a trace of one process names its GC by number alone. */
function isSame(row: Pause, chosen: Pause | null): boolean {
  const isOfProcess = chosen !== null && row.pid === (chosen.pid ?? row.pid);
  return isOfProcess && (row.number === null ? row.startMs === chosen.startMs : row.number === chosen.number);
}

/** Nearly every GC is a blocking one. */
function reasonOf({ reason, type }: Collection): string {
  return [reason, (type !== "blocking" || !reason) && type].filter(Boolean).join(" · ") || UNKNOWN;
}

export function GcTab({ selecting: { listFilter, trace }, pause, onPause }: Props) {
  const { order, sorting } = useOrder<SortOf<"gcPauses">>("gcOrder", "pause");
  const { data, error, isBusy } = useQuery("gcPauses", { filter: listFilter, ...order, limit: LIMIT });
  if (!data) {
    return error ? <Empty title={error} /> : null;
  }
  if (!data.count) {
    return <Empty title={data.label} notes={trace.notes.filter(({ code }) => code === "no-gc-events")} />;
  }
  const rows = data.collections;
  const longest = Math.max(...rows.map((row) => row.pauseMs ?? 0));
  const isKnown = (field: keyof Collection) => rows.some((row) => (row[field] ?? null) !== null);
  const ifKnown = (field: keyof Collection, column: GcColumn) => (isKnown(field) ? [column] : []);
  const bytes = (
    title: string,
    sort: SortOf<"gcPauses">,
    field: "heapBeforeBytes" | "heapAfterBytes" | "promotedBytes",
  ) =>
    ifKnown(field, {
      title,
      sort,
      width: 64,
      isFigure: true,
      isDetail: sort !== "after",
      cell: (row) => formatBytes(row[field]),
    });
  const inOrder = { isFigure: true, isAscending: true };
  const columns: GcColumn[] = [
    ...ifKnown("number", { title: "GC", sort: "number", width: 36, ...inOrder, cell: (row) => row.number }),
    {
      title: "Pause",
      sort: "pause",
      width: 76,
      isFigure: true,
      cell: ({ pauseMs }) => (
        <Meter share={(pauseMs ?? 0) / longest} color={pauseColor(pauseMs ?? 0)}>
          {formatMs(pauseMs)}
        </Meter>
      ),
    },
    { title: "At", sort: "time", width: 56, ...inOrder, cell: (row) => formatMoment(row.startMs) },
    ...ifKnown("generation", {
      title: "Gen",
      sort: "generation",
      width: 40,
      isFigure: true,
      cell: ({ generation }) => generation,
    }),
    ...bytes("Before", "before", "heapBeforeBytes"),
    ...bytes("After", "after", "heapAfterBytes"),
    ...bytes("Promoted", "promoted", "promotedBytes"),
    isKnown("interrupted")
      ? { title: "Interrupted", sort: "interrupted", cell: (row) => row.interrupted ?? UNKNOWN }
      : { title: "Reason", sort: "reason", cell: reasonOf },
  ];
  if (typeof listFilter.process !== "number" && new Set(rows.map(({ pid }) => pid)).size > 1) {
    columns.unshift({ title: "Process", sort: "process", width: 62, ...inOrder, cell: (row) => row.pid });
  }
  return (
    <>
      <div class="bar">
        {data.label}
        <span class="spacer" />
        <Legend items={PAUSE_LENGTHS.map(({ color, text }) => [color, text])} />
      </div>
      <Split name="pauses" share="48%" favoursSecond>
        <Table
          label="GC pauses"
          {...{ columns, rows, isBusy }}
          {...sorting}
          hint={({ title, label }) => `${title}\n${label}`}
          isSelected={(row) => isSame(row, pause)}
          onSelect={onPause}
        >
          {data.count > rows.length &&
            `${rows.length} of ${formatCount(data.count)}. Sort, or select a range, to see the others.`}
        </Table>
        <VerdictPane pause={pause} filter={listFilter} />
      </Split>
    </>
  );
}
