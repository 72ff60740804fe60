/** The selection as controls: process, metric, thread, route, request, range and baseline. */
import type { ProcessCost } from "../src/server/protocol";
import { printable } from "../src/text";
import { ProcessList, RangeFields } from "./controls";
import { post } from "./host";
import type { Selecting } from "./selection";
import { Chip } from "./widgets";

interface Props {
  selecting: Selecting;
  costs: ProcessCost[];
  onWhole: () => void;
}

export function Toolbar({ selecting, costs, onWhole }: Props) {
  const { trace, filter, select, selection } = selecting;
  const { thread = null, route = null, request = null } = filter;
  return (
    <header>
      <div class="bar">
        <h1 title={trace.path}>{trace.name}</h1>
        <ProcessList {...{ trace, filter, select, costs }} />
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
        {thread !== null && <Chip text={`Thread ${thread}`} onRemove={() => select({ thread: null })} />}
        {route !== null && <Chip text={`Route ${printable(route)}`} onRemove={() => select({ route: null })} />}
        {request !== null && <Chip text={`Request ${request}`} onRemove={() => select({ request: null })} />}
        {selecting.durationMs > 0 && (
          <span class="range">
            <RangeFields {...{ trace, filter, select }} />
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
