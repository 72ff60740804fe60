/** The pauses, and the verdict on the chosen one. */
import type { Collection, Pause, SortOf } from "../../src/server/protocol";
import { formatBytes, formatCount, formatMoment, formatMs, UNKNOWN } from "../format";
import { useKept, useQuery } from "../host";
import type { Selecting } from "../selection";
import { Split } from "../splitter";
import { Column, Table } from "../table";
import { generationColor } from "../timeline/gcLanes";
import { Empty, Legend, Meter } from "../widgets";
import { VerdictPane } from "./verdict";

type GcColumn = Column<Collection, SortOf<"gcPauses">>;

const LIMIT = 300;

interface Props {
  selecting: Selecting;
  pause: Pause | null;
  onPause: (pause: Pause) => void;
}

/** A finding names its GC by number alone, within the selected process. */
function isSame(row: Pause, chosen: Pause | null): boolean {
  const isOfProcess = chosen !== null && row.pid === (chosen.pid ?? row.pid);
  return isOfProcess && (row.number === null ? row.startMs === chosen.startMs : row.number === chosen.number);
}

export function GcTab({ selecting: { listFilter, trace }, pause, onPause }: Props) {
  const [sort, setSort] = useKept<SortOf<"gcPauses">>("gcSort", "pause");
  const { data, error, isBusy } = useQuery("gcPauses", { filter: listFilter, sort, limit: LIMIT });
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
  ) => ifKnown(field, { title, sort, width: 64, isFigure: true, cell: (row) => formatBytes(row[field]) });
  const columns: GcColumn[] = [
    ...ifKnown("number", { title: "GC", width: 36, isFigure: true, cell: (row) => row.number }),
    {
      title: "Pause",
      sort: "pause",
      width: 76,
      isFigure: true,
      cell: (row) => <Meter share={(row.pauseMs ?? 0) / longest}>{formatMs(row.pauseMs)}</Meter>,
    },
    { title: "At", sort: "time", width: 56, isFigure: true, cell: (row) => formatMoment(row.startMs) },
    ...ifKnown("generation", {
      title: "Gen",
      sort: "generation",
      width: 50,
      cell: ({ generation }) =>
        generation !== null && <Legend items={[[generationColor(generation), `${generation}`]]} />,
    }),
    ...bytes("Before", "before", "heapBeforeBytes"),
    ...bytes("After", "after", "heapAfterBytes"),
    ...bytes("Promoted", "promoted", "promotedBytes"),
    isKnown("interrupted")
      ? { title: "Interrupted", cell: (row) => row.interrupted ?? UNKNOWN }
      : { title: "Reason", cell: (row) => [row.reason, row.type].filter(Boolean).join(" · ") || UNKNOWN },
  ];
  if (typeof listFilter.process !== "number" && new Set(rows.map(({ pid }) => pid)).size > 1) {
    columns.unshift({ title: "Process", width: 62, isFigure: true, cell: (row) => row.pid });
  }
  return (
    <>
      <div class="bar">{data.label}</div>
      <Split name="pauses" share="55%">
        <Table
          label="GC pauses"
          {...{ columns, rows, isBusy, sort }}
          hint={({ title, label }) => `${title}\n${label}`}
          isSelected={(row) => isSame(row, pause)}
          onSelect={onPause}
          onSort={setSort}
        >
          {data.count > rows.length &&
            `${rows.length} of ${formatCount(data.count)}. Select a range to see the others.`}
        </Table>
        <VerdictPane pause={pause} filter={listFilter} />
      </Split>
    </>
  );
}
