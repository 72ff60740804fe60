/** The baseline's own selection, and the basis of the comparison. */
import type { BaselineSelection, Filter } from "../../src/server/protocol";
import { BASES } from "../../src/view/messages";
import { ProcessList, RangeFields } from "../controls";
import { useQuery } from "../host";
import type { Selecting } from "../selection";

export function BaselineBar({ selecting, baseline }: { selecting: Selecting; baseline: BaselineSelection }) {
  const { baselineTrace: trace, setBaseline } = selecting;
  // The route follows the selection's, unless a client has given the baseline its own.
  const filter = { ...baseline.usedFilter, route: baseline.filter?.route ?? null };
  const { process, thread, fromMs, toMs } = filter;
  const ofThreads = { ofBaseline: true, filter: { metric: selecting.filter.metric, process }, buckets: 1 };
  const threads = (useQuery("tracks", ofThreads, baseline.traceId).data?.threads ?? []).filter(
    ({ tid }) => typeof tid === "number",
  );
  if (!trace) {
    return null;
  }
  const select = (change: Filter) => setBaseline({ baselineFilter: { ...filter, ...change } });
  const controls = { of: "Baseline", trace, filter, select };
  return (
    <div class="bar baseline" role="group" aria-label="Baseline">
      <span title={trace.path}>
        Baseline<span class="of-trace">: {trace.name}</span>
      </span>
      <ProcessList {...controls} />
      {(threads.length > 1 || thread !== null) && (
        <select
          aria-label="Baseline thread"
          value={String(thread ?? "")}
          onChange={({ currentTarget: { value } }) => select({ thread: value ? Number(value) : null })}
        >
          <option value="">All threads</option>
          {thread !== null && !threads.some(({ tid }) => tid === thread) && (
            <option value={thread}>Thread {thread}</option>
          )}
          {threads.map(({ tid, name, label }) => (
            <option value={String(tid)}>{`${name ?? "Thread"} ${String(tid)} · ${label}`}</option>
          ))}
        </select>
      )}
      {trace.hasTimes && (
        <span class="range">
          <RangeFields {...controls} />
          <button
            disabled={fromMs === null && toMs === null && thread === null}
            onClick={() => select({ fromMs: null, toMs: null, thread: null })}
          >
            Whole baseline
          </button>
        </span>
      )}
      <span class="spacer" />
      <select
        aria-label="Basis"
        value={baseline.basis}
        onChange={(event) => setBaseline({ basis: event.currentTarget.value })}
      >
        {BASES.map(({ basis, label }) => (
          <option value={basis}>{`Basis: ${basis} · ${label}`}</option>
        ))}
      </select>
    </div>
  );
}
