/** The files that were read and written, and by which processes and stacks. */
import { formatBytes, formatCount, formatMs } from "../format";
import { useKept, useOrder, useQuery } from "../host";
import type { IoFigures, IoFile, SortOf } from "../../src/server/protocol";
import type { Selecting } from "../selection";
import { Split } from "../splitter";
import { Column, Table } from "../table";
import { Breakable, Empty, NoteList, Remedy } from "../widgets";
import { Stack } from "./stack";

const LIMIT = 300;

type FigureName = keyof IoFigures;
type Sort = SortOf<"fileIo">;

const FIGURES: [FigureName, title: string, Sort, format: (value: number | null) => string][] = [
  ["readBytes", "Read", "read", formatBytes],
  ["writeBytes", "Written", "written", formatBytes],
  ["reads", "Reads", "reads", formatCount],
  ["writes", "Writes", "writes", formatCount],
  ["timeMs", "Time", "time", formatMs],
  ["diskReadBytes", "From disk", "disk-read", formatBytes],
  ["diskWriteBytes", "To disk", "disk-written", formatBytes],
  ["failures", "Failed", "failures", formatCount],
];

/** Orders by sums, which no one column holds. */
const SUMS = { bytes: "bytes", operations: "operations", disk: "disk bytes" };

function FileName({ path }: { path: string | null }) {
  const cut = Math.max(path?.lastIndexOf("\\") ?? -1, path?.lastIndexOf("/") ?? -1) + 1;
  return path === null ? (
    <span class="muted">(never named)</span>
  ) : (
    <span class="file">
      <span>
        <Breakable text={path.slice(cut)} />
      </span>{" "}
      <span class="muted title">{path.slice(0, cut)}</span>
    </span>
  );
}

export function IoTab({ selecting: { filter } }: { selecting: Selecting }) {
  const { order, sorting } = useOrder<Sort>("fileOrder", "bytes");
  const [chosen, setChosen] = useKept<number | null>("file", null);
  const { data, error, isBusy } = useQuery("fileIo", { filter, ...order, limit: LIMIT });
  const file = data?.files.find(({ id }) => id === chosen);
  const ofFile = useQuery("fileIo", file ? { filter, file: file.id, limit: 10 } : null);
  if (!data) {
    return error ? <Empty title={error} /> : null;
  }
  if (!data.files.length) {
    return (
      <Empty title={data.recorded ? "No file I/O in this selection" : "File I/O is unknown"}>
        <p>
          <Remedy text={data.label} />
        </p>
      </Empty>
    );
  }
  const rows = data.files;
  const columns: Column<IoFile, Sort>[] = [
    { title: "File", sort: "name", cell: ({ path }) => <FileName path={path} /> },
    ...FIGURES.filter(([name]) => rows.some((row) => row[name] !== null)).map(([name, title, sort, format]) => ({
      title,
      sort,
      isDetail: format === formatCount,
      width: format === formatCount ? 62 : 76,
      isFigure: true,
      cell: (row: IoFile) => <span class={row[name] ? "" : "muted"}>{format(row[name])}</span>,
    })),
  ];
  const { processes = [], stacks } = (file ? ofFile.data : data) ?? {};
  return (
    <>
      <div class="bar">
        <select
          aria-label="Order of the files"
          value={order.sort}
          onChange={(event) => sorting.onSort(event.currentTarget.value as Sort, false)}
        >
          {!(order.sort in SUMS) && <option value={order.sort}>By the marked column</option>}
          {Object.entries(SUMS).map(([id, text]) => (
            <option value={id}>Most {text} first</option>
          ))}
        </select>
        <span class="beside">
          <Remedy text={data.label} />
        </span>
      </div>
      <Split name="files" share="70%">
        <Table
          label="Files"
          {...sorting}
          {...{ columns, rows, isBusy }}
          hint={({ path, label }) => `${path ?? ""}\n${label}`.trim()}
          isSelected={(row) => row === file}
          onSelect={({ id }) => setChosen(id)}
        >
          {(data.fileCount ?? 0) > rows.length && `${rows.length} of ${formatCount(data.fileCount)} files.`}
        </Table>
        <section class="details" tabIndex={0} aria-label="Processes and stacks" aria-busy={ofFile.isBusy}>
          <h2>
            <Breakable text={file ? (file.path ?? "Files that were never named") : "All files"} />
          </h2>
          {file && (
            <button class="link" onClick={() => setChosen(null)}>
              Show all files
            </button>
          )}
          <NoteList notes={data.notes} />
          <h3>Processes</h3>
          {processes.slice(0, 10).map(({ name, pid, label }) => (
            <p>
              {name ?? "Process"} ({pid ?? "unknown"}) <span class="muted">{label}</span>
            </p>
          ))}
          {!!stacks?.length && <h3>Stacks, innermost first</h3>}
          {stacks?.slice(0, 10).map(({ label, frames }) => (
            <Stack key={label} {...{ label, frames }} />
          ))}
        </section>
      </Split>
    </>
  );
}
