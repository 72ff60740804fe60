/** The controls that narrow a trace or its baseline to a process and a time range. */
import { useEffect, useState } from "preact/hooks";
import type { Filter, OpenedTrace, ProcessCost } from "../src/server/protocol";
import { parseMoment } from "./format";

interface Props {
  /** Starts each control's label, to tell the baseline's from the trace's. */
  of?: string;
  trace: OpenedTrace;
  filter: Filter;
  select: (change: Filter) => void;
}

function labelled(of: string | undefined, label: string): string {
  return of ? `${of} ${label.toLowerCase()}` : label;
}

function Moment(props: {
  label: string;
  ms: number | null;
  fallbackMs: number;
  onChange: (ms: number | null) => void;
}) {
  const seconds = (ms: number) => `${Number((ms / 1000).toFixed(6))} s`;
  const [typed, setTyped] = useState<string | null>(null);
  useEffect(() => setTyped(null), [props.ms]);
  const isWrong = typed !== null && Number.isNaN(parseMoment(typed));
  return (
    <input
      class="moment"
      aria-label={props.label}
      aria-invalid={isWrong}
      title={`${props.label}, as in 1.5 or 1500 ms`}
      placeholder={seconds(Number(props.fallbackMs.toPrecision(4)))}
      value={typed ?? (props.ms === null ? "" : seconds(props.ms))}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onChange={(event) => {
        const ms = parseMoment(event.currentTarget.value);
        if (!Number.isNaN(ms)) {
          setTyped(null);
          props.onChange(ms);
        }
      }}
    />
  );
}

export function RangeFields({ of, trace, filter: { fromMs = null, toMs = null }, select }: Props) {
  return (
    <>
      <Moment
        label={labelled(of, "From")}
        ms={fromMs}
        fallbackMs={0}
        onChange={(ms) => select({ fromMs: ms, toMs: ms !== null && toMs !== null && toMs <= ms ? null : toMs })}
      />
      to
      <Moment
        label={labelled(of, "To")}
        ms={toMs}
        fallbackMs={trace.durationMs ?? 0}
        onChange={(ms) => select({ toMs: ms })}
      />
    </>
  );
}

export function choosingProcess(process: number | null): Filter {
  return { process, thread: null, request: null };
}

export function processName({ name, pid }: { name: string | null; pid: number | null }): string {
  return `${name ?? "Process"} (${String(pid)})`;
}

/** Those with a cost come first, the costliest at the top. */
export function ProcessList({ of, trace, filter: { process = null }, select, costs = [] }: Props & { costs?: ProcessCost[] }) {
  const costly = new Set(costs.map(processName));
  const others = trace.processes.filter((each) => each.pid !== null && !costly.has(processName(each)));
  const processes = [...costs, ...others];
  const isListed = process === null || processes.some(({ pid }) => String(pid) === String(process));
  return processes.length < 2 && process === null ? null : (
    <select
      aria-label={labelled(of, "Process")}
      value={String(process ?? "")}
      onChange={({ currentTarget: { value } }) => select(choosingProcess(value ? Number(value) : null))}
    >
      <option value="">All processes</option>
      {!isListed && <option value={process}>{process}</option>}
      {processes.map((each) => (
        <option value={String(each.pid)}>{processName(each) + ("label" in each ? ` · ${each.label}` : "")}</option>
      ))}
    </select>
  );
}
