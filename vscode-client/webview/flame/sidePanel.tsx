/** Beside the flame graph: the function table, and the callers and callees of the chosen function. */
import { useSize } from "../canvas";
import { formatCount } from "../format";
import { useKept, useQuery } from "../host";
import type { TableRow, CallShare, SortOf } from "../../src/server/protocol";
import { Column, Table } from "../table";
import { Meter } from "../widgets";
import type { FrameActions } from "./flameCanvas";

const NARROW_PIXELS = 900;

interface Props {
  asked: object;
  chosen: number | null;
  onChoose: (id: number) => void;
  actions: FrameActions;
}

interface TableProps extends Props {
  search: string;
  /** What a row is: a function, a namespace or a module. */
  group: string;
}

export function FunctionTable({ asked, search, group, chosen, onChoose, actions }: TableProps) {
  const [sort, setSort] = useKept<SortOf<"functionTable">>("functionSort", "self");
  const { data, isBusy } = useQuery("functionTable", { ...asked, sort, search });
  const isNarrow = useSize({ current: document.body }).width < NARROW_PIXELS;
  const cost = (kind: "self" | "total", title: string): Column<TableRow, SortOf<"functionTable">> => ({
    title,
    sort: kind,
    width: isNarrow ? 56 : 108,
    isFigure: true,
    cell: (row) => (
      <Meter share={row[kind] / (data?.total ?? 1)}>
        {!isNarrow && <span class="muted">{row[`${kind}Label`]}</span>}
        <span class="share">{row[`${kind}Share`]}</span>
      </Meter>
    ),
  });
  const rows = data?.functions ?? [];
  return (
    <Table
      label="Functions"
      columns={[
        cost("self", "Self"),
        cost("total", "Total"),
        {
          title: group.charAt(0).toUpperCase() + group.slice(1),
          sort: "name",
          cell: (row) => <span class={row.own ? "own" : ""}>{row.shortName}</span>,
        },
      ]}
      rows={rows}
      isSelected={({ id }) => id === chosen}
      hint={({ name, module }) => (module ? `${name}\n${module}` : name)}
      onSelect={({ id }) => onChoose(id)}
      onOpen={({ id }) => actions.open(id)}
      listing={search}
      sort={sort}
      onSort={setSort}
      isBusy={isBusy}
    >
      {data?.count === 0 && (search.trim() ? "No function in this view matches." : "No function to list.")}
      {data &&
        data.count > rows.length &&
        `${rows.length} of ${formatCount(data.count)}. Search to find the others.`}
    </Table>
  );
}

function Side(props: {
  title: string;
  rows: CallShare[];
  count: number;
  noneLabel: string;
  onChoose: (id: number) => void;
}) {
  return (
    <>
      <h3>{props.title}</h3>
      {props.rows.map(({ id, name, shortName, share, label }) => (
        <button class="neighbour" title={name} onClick={() => props.onChoose(id)}>
          <Meter share={share ?? 0}>
            <span class="title">{shortName}</span>
            <span class="muted">{label}</span>
          </Meter>
        </button>
      ))}
      {props.count === 0 && <p class="muted">{props.noneLabel}</p>}
      {props.count > props.rows.length && <p class="muted">and {props.count - props.rows.length} more</p>}
    </>
  );
}

export function Neighbours({ asked, chosen, onChoose, actions }: Props) {
  const { data, error, isBusy } = useQuery(
    "stackContext",
    chosen === null ? null : { ...asked, function: chosen },
  );
  if (!data || chosen === null) {
    return (
      <p class="neighbours footer">
        {error ?? "Choose a frame or a function to see its callers and callees."}
      </p>
    );
  }
  const { name, shortName, label } = data.function;
  const { remark, noneLabel } = data;
  return (
    <section class="neighbours" aria-label="Callers and callees" aria-busy={isBusy}>
      <div class="name">{name}</div>
      <div class="muted">{label}</div>
      {remark && <p class="muted remark">{remark}</p>}
      <div class="bar">
        <button disabled={!data.location} onClick={() => actions.open(chosen)}>
          Source
        </button>
        <button title="Show only what runs under it (F)" onClick={() => actions.focus(chosen, shortName)}>
          Focus
        </button>
        <button title="Charge it to its callers (X)" onClick={() => actions.fold(chosen, shortName)}>
          Fold
        </button>
      </div>
      {data.recursive && <p class="muted">Recursive: callers and callees may add up to more than 100%.</p>}
      {data.breakdown && <h3>{data.breakdown.title}</h3>}
      {data.breakdown?.rows.map((row) => (
        <div class="pair" title={row.name}>
          <span>{row.name}</span>
          <span class="muted">{row.label}</span>
        </div>
      ))}
      <Side title="Callers" rows={data.callers} count={data.callerCount} {...{ noneLabel, onChoose }} />
      <Side title="Callees" rows={data.callees} count={data.calleeCount} {...{ noneLabel, onChoose }} />
    </section>
  );
}
