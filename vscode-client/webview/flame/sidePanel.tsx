/** Beside the flame graph: the function table, and the callers and callees of the chosen function. */
import { useRef } from "preact/hooks";
import { useSize } from "../canvas";
import { formatCount } from "../format";
import { useKept, useQuery } from "../host";
import type { TableRow, CallShare, SortOf } from "../../src/server/protocol";
import { Column, Table } from "../table";
import { Meter, Toggle } from "../widgets";
import { FunctionName } from "./functionName";
import type { FrameActions } from "./look";
import { overloadsOf } from "./overloads";

/** A narrower table gives only percentages, to leave room for names. */
const NARROW_PIXELS = 480;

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
  const [reverse, setReverse] = useKept("functionsReversed", false);
  const { data, isBusy } = useQuery("functionTable", { ...asked, sort, reverse, search });
  const box = useRef<HTMLDivElement>(null);
  const isNarrow = useSize(box).width < NARROW_PIXELS;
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
  const overloads = overloadsOf(rows.map(({ shortName }) => shortName));
  return (
    <div class="pane functions" ref={box}>
      <Table
        label="Functions"
        columns={[
          cost("self", "Self"),
          cost("total", "Total"),
          {
            title: group.charAt(0).toUpperCase() + group.slice(1),
            sort: "name",
            isOneLine: true,
            cell: (row) => (
              <FunctionName name={row.shortName} overload={overloads.get(row.shortName)} isOwn={row.own} />
            ),
          },
        ]}
        rows={rows}
        isSelected={({ id }) => id === chosen}
        hint={({ name, module }) => (module ? `${name}\n${module}` : name)}
        onSelect={({ id }) => onChoose(id)}
        onOpen={({ id }) => actions.open(id)}
        listing={search}
        sort={sort}
        reverse={reverse}
        onSort={(next, isReversed) => {
          setSort(next);
          setReverse(isReversed);
        }}
        isBusy={isBusy}
      >
        {data?.count === 0 && (search.trim() ? "No function in this view matches." : "No function to list.")}
        {data &&
          data.count > rows.length &&
          `${rows.length} of ${formatCount(data.count)}. Search to find the others.`}
      </Table>
    </div>
  );
}

function Side(props: {
  title: string;
  rows: CallShare[];
  count: number;
  noneLabel: string;
  onChoose: (id: number) => void;
}) {
  const overloads = overloadsOf(props.rows.map(({ shortName }) => shortName));
  return (
    <>
      <h3>{props.title}</h3>
      {props.rows.map(({ id, name, shortName, share, label }) => (
        <button class="neighbour" title={name} onClick={() => props.onChoose(id)}>
          <Meter share={share ?? 0}>
            <FunctionName name={shortName} overload={overloads.get(shortName)} />
            <span class="muted">{label}</span>
          </Meter>
        </button>
      ))}
      {props.count === 0 && <p class="muted">{props.noneLabel}</p>}
      {props.count > props.rows.length && <p class="muted">and {props.count - props.rows.length} more</p>}
    </>
  );
}

interface NeighboursProps extends Props {
  /** Of the selected frame, which may be one of many that the function has. */
  frameFigures: string | undefined;
  onActed: () => void;
}

export function Neighbours({ asked, chosen, onChoose, actions, frameFigures, onActed }: NeighboursProps) {
  const { data, error, isBusy } = useQuery(
    "stackContext",
    chosen === null ? null : { ...asked, function: chosen },
  );
  // A narrow view has room for either the table or these lists.
  const [showsCalls, setShowsCalls] = useKept("showsCalls", false);
  if (!data || chosen === null) {
    return (
      <p class="neighbours footer">{error ?? "Choose a frame or a function to see its callers and callees."}</p>
    );
  }
  const { name, shortName, label } = data.function;
  const { remark, noneLabel, noSource } = data;
  const act = (action: (id: number, name: string) => void) => () => {
    action(chosen, shortName);
    onActed();
  };
  return (
    <section
      class={showsCalls ? "neighbours with-calls" : "neighbours"}
      aria-label="Callers and callees"
      aria-busy={isBusy}
    >
      <div class="name" title={name}>
        {name}
      </div>
      <div class="muted">{label}</div>
      {frameFigures && <div class="muted">This frame: {isBusy ? "…" : frameFigures}</div>}
      {remark && <p class="muted remark">{remark}</p>}
      <div class="bar">
        <button
          title={noSource ?? "Open it beside this view (Enter)"}
          disabled={!data.location}
          onClick={act(actions.open)}
        >
          {noSource ? "No source" : "Source"}
        </button>
        <button title="Show only what runs under it (F)" onClick={act(actions.focus)}>
          Focus
        </button>
        <button title="Charge it to its callers (X)" onClick={act(actions.fold)}>
          Fold
        </button>
        <Toggle
          text="Callers and callees"
          hint="In place of the table"
          isOn={showsCalls}
          onChange={setShowsCalls}
        />
      </div>
      <div class="calls">
        {noSource && <p class="muted">{noSource}</p>}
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
      </div>
    </section>
  );
}
