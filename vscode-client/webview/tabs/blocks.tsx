/** The longest stretches in which an event loop served nothing else, and the stack of the chosen one. */
import type { LoopBlock } from "../../src/server/protocol";
import { formatCount, formatMoment, formatMs, UNKNOWN } from "../format";
import { post, useQuery } from "../host";
import type { Selecting } from "../selection";
import { placeOf, SourceLink } from "../sourceLink";
import { Split } from "../splitter";
import { Column, Table } from "../table";
import { blockTime } from "../timeline/waitLanes";
import { Breakable, Empty, Meter, Remedy } from "../widgets";

const LIMIT = 200;

export function selectBlock({ pick, trace }: Selecting, { filter }: LoopBlock): void {
  const { fromMs, toMs, process, thread } = filter;
  pick([fromMs, toMs], { thread, ...(trace.processes.length > 1 && { process }) });
}

function openFunction(id: number): void {
  post({ kind: "source", params: { function: id } });
}

function BlockStack({ block }: { block: LoopBlock }) {
  return (
    <>
      <div class="lead">{block.label}</div>
      <Table
        label="Stack of the block"
        columns={[
          {
            title: "Costliest stack, innermost first",
            sortKey: ({ shortName }) => shortName,
            cell: ({ shortName, location }) => (
              <span class={location ? "own" : "muted"}>
                <Breakable text={shortName} />
              </span>
            ),
          },
          {
            title: "Time",
            width: 76,
            isFigure: true,
            sortKey: ({ ms }) => ms,
            cell: ({ ms }) => <Meter share={ms / block.durationMs}>{formatMs(ms)}</Meter>,
          },
          {
            title: "Source",
            width: 120,
            sortKey: ({ location }) => placeOf(location),
            cell: ({ id, location }) => <SourceLink location={location} onOpen={() => openFunction(id)} />,
          },
        ]}
        rows={[...block.stack].reverse()}
        hint={({ name }) => name}
      />
    </>
  );
}

export function BlocksTab({ selecting }: { selecting: Selecting }) {
  const { listFilter: filter, range } = selecting;
  const { data, error, isBusy } = useQuery("loopBlocks", { filter, limit: LIMIT });
  if (!data) {
    return error ? <Empty title={error} /> : null;
  }
  const { blocks, summary, remedy } = data;
  const [first] = blocks;
  if (!first) {
    return (
      <Empty title={summary}>
        <p>{remedy && <Remedy text={remedy} />}</p>
      </Empty>
    );
  }
  const longestMs = Math.max(...blocks.map(({ durationMs }) => durationMs));
  const chosen = blocks.find((block) => block.filter.fromMs === range?.[0] && block.filter.toMs === range[1]);
  const columns: Column<LoopBlock>[] = [
    {
      title: "Blocked",
      width: 84,
      isFigure: true,
      sortKey: ({ durationMs }) => durationMs,
      cell: (row) => <Meter share={row.durationMs / longestMs}>{blockTime(row)}</Meter>,
    },
    {
      title: "At",
      width: 60,
      isFigure: true,
      isAscending: true,
      sortKey: ({ startMs }) => startMs,
      cell: ({ startMs }) => formatMoment(startMs),
    },
    { title: "GC", width: 60, isFigure: true, sortKey: ({ gcMs }) => gcMs, cell: ({ gcMs }) => formatMs(gcMs) },
    {
      title: "In",
      sortKey: (row) => row.function?.shortName,
      cell: (row) => [row.function?.shortName ?? UNKNOWN, row.startup && <span class="muted"> · start-up</span>],
    },
  ];
  return (
    <>
      <div class="bar">{summary}</div>
      <Split name="blocks" share="50%">
        <Table
          label="Event-loop blocks"
          {...{ columns, isBusy }}
          rows={blocks}
          excerpt={(data.count ?? 0) > blocks.length && `the ${blocks.length} longest blocks`}
          hint={({ label }) => label}
          isSelected={(row) => row === chosen}
          onSelect={(row) => selectBlock(selecting, row)}
          onOpen={(row) => row.function && openFunction(row.function.id)}
        >
          {(data.count ?? 0) > blocks.length && `The ${blocks.length} longest of ${formatCount(data.count)}. `}
          {remedy && <Remedy text={remedy} />}
        </Table>
        <section class="column">
          <BlockStack block={chosen ?? first} />
        </section>
      </Split>
    </>
  );
}
