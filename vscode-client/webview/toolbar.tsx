/** The selection as controls: metric, process, thread, range and baseline. */
import { useEffect, useState } from "preact/hooks";
import { parseMoment } from "./format";
import { post } from "./host";
import type { Selecting } from "./selection";
import { Chip } from "./widgets";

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

export function Toolbar({ selecting, onWhole }: { selecting: Selecting; onWhole: () => void }) {
  const { trace, filter, select, selection } = selecting;
  const { fromMs = null, toMs = null, process = null, thread = null } = filter;
  const processes = trace.processes.filter(({ pid }) => pid !== null);
  const isListed = process === null || processes.some(({ pid }) => String(pid) === String(process));
  return (
    <header>
      <div class="bar">
        <h1 title={trace.path}>{trace.name}</h1>
        {trace.metrics.length > 0 && (
          <select
            aria-label="Metric"
            value={filter.metric ?? trace.metrics[0]?.id}
            onChange={(event) => select({ metric: event.currentTarget.value })}
          >
            {trace.metrics.map(({ id, label, estimated }) => (
              <option value={id}>{estimated ? `${label} (estimated)` : label}</option>
            ))}
          </select>
        )}
        {(processes.length > 1 || process !== null) && (
          <select
            aria-label="Process"
            value={String(process ?? "")}
            onChange={({ currentTarget: { value } }) =>
              select({ process: value ? Number(value) : null, thread: null })
            }
          >
            <option value="">All processes</option>
            {!isListed && <option value={process}>{process}</option>}
            {processes.map(({ pid, name }) => (
              <option value={String(pid)}>{`${name ?? "Process"} (${String(pid)})`}</option>
            ))}
          </select>
        )}
        {thread !== null && <Chip text={`Thread ${thread}`} onRemove={() => select({ thread: null })} />}
        {selecting.durationMs > 0 && (
          <span class="range">
            <Moment
              label="From"
              ms={fromMs}
              fallbackMs={0}
              onChange={(ms) =>
                select({ fromMs: ms, toMs: ms !== null && toMs !== null && toMs <= ms ? null : toMs })
              }
            />
            to
            <Moment
              label="To"
              ms={toMs}
              fallbackMs={selecting.durationMs}
              onChange={(ms) => select({ toMs: ms })}
            />
            <button disabled={!selecting.range} onClick={onWhole}>
              Whole trace
            </button>
          </span>
        )}
        <span class="spacer" />
        {selection.baseline ? (
          <Chip
            text={selection.baseline.label}
            onRemove={() => selecting.setBaseline({ baselineId: null })}
          />
        ) : (
          trace.metrics.length > 0 && (
            <button onClick={() => post({ kind: "chooseBaseline" })}>Set baseline…</button>
          )
        )}
      </div>
      <p class={selecting.error ? "summary error" : "summary"} role="status" title={selection.summary}>
        {!selecting.isActive && (
          <>
            The lenses show another trace.{" "}
            <button class="link" onClick={() => select({})}>
              Show this one
            </button>
            {" · "}
          </>
        )}
        {selecting.error ?? selection.summary}
      </p>
    </header>
  );
}
