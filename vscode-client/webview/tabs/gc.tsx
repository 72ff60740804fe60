/** The pauses, and the verdict on the chosen one. */
import type { Pause } from "../../src/server/protocol";
import { formatCount, formatMoment, formatMs, UNKNOWN } from "../format";
import { useQuery } from "../host";
import type { Collection } from "../replies";
import type { Selecting } from "../selection";
import { Column, Table } from "../table";
import { generationColor } from "../timeline/gcLanes";
import { Empty, Legend, Meter } from "../widgets";

const LIMIT = 300;

interface Props {
  selecting: Selecting;
  pause: Pause | null;
  onPause: (pause: Pause) => void;
}

function isSame(a: Pause, b: Pause | null): boolean {
  return a.pid === b?.pid && (a.number === null ? a.startMs === b.startMs : a.number === b.number);
}

export function GcTab({ selecting: { listFilter, trace }, pause, onPause }: Props) {
  const { data, error, isBusy } = useQuery("gcPauses", { filter: listFilter, limit: LIMIT });
  if (!data) {
    return error ? <Empty title={error} /> : null;
  }
  if (!data.count) {
    return <Empty title={data.label} notes={trace.notes.filter(({ code }) => code === "no-gc-events")} />;
  }
  const rows = data.collections;
  const longest = Math.max(...rows.map((row) => row.pauseMs ?? 0));
  const columns: Column<Collection>[] = [
    { title: "GC", width: 52, isFigure: true, cell: (row) => row.number },
    {
      title: "Pause",
      width: 110,
      isFigure: true,
      cell: (row) => <Meter share={(row.pauseMs ?? 0) / longest}>{formatMs(row.pauseMs)}</Meter>,
    },
    { title: "At", width: 80, isFigure: true, cell: (row) => formatMoment(row.startMs) },
    {
      title: "Gen",
      width: 50,
      cell: ({ generation }) =>
        generation !== null && <Legend items={[[generationColor(generation), `${generation}`]]} />,
    },
    { title: "Kind", cell: (row) => [row.type, row.reason].filter(Boolean).join(" · ") || UNKNOWN },
  ];
  return (
    <>
      <div class="lead">{data.label}</div>
      <Table
        label="GC pauses"
        {...{ columns, rows, isBusy }}
        isSelected={(row) => isSame(row, pause)}
        onSelect={onPause}
      >
        {data.count > rows.length &&
          `${rows.length} of ${formatCount(data.count)}. Select a range to see the others.`}
      </Table>
    </>
  );
}
