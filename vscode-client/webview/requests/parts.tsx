/** The colours of what a request can be doing, and a bar of one request's parts. */
import type { SlowRequest, WaterfallStep } from "../../src/server/protocol";
import { formatMs } from "../format";

export const KINDS: Record<WaterfallStep["kind"], [color: string, text: string]> = {
  cpu: ["working", "CPU"],
  await: ["samples", "Await"],
  http: ["alone", "HTTP"],
  blocked: ["blocked", "Blocked"],
  lock: ["written", "Lock"],
  gc: ["heap", "GC pause"],
  queue: ["stolen", "Queued"],
  activity: ["event", "Activity"],
};

interface Part {
  color: string;
  text: string;
  ms: number;
}

/** Those that took any time. */
export function partsOf({ cpuMs, awaitMs, blockedMs, gcMs, queueMs, unknownMs }: SlowRequest): Part[] {
  const parts = [
    [KINDS.cpu, cpuMs],
    [KINDS.await, awaitMs],
    [KINDS.blocked, blockedMs],
    [KINDS.gc, gcMs],
    [KINDS.queue, queueMs],
    [["waiting", "Unknown"], unknownMs],
  ] as const;
  return parts.flatMap(([[color, text], ms]) => (ms ? [{ color, text, ms }] : []));
}

export function partLabel({ text, ms }: Part): string {
  return `${text} ${formatMs(ms)}`;
}

export function PartsBar({ request, longestMs }: { request: SlowRequest; longestMs: number }) {
  const parts = partsOf(request);
  return (
    <div class="track" role="img" aria-label={parts.map(partLabel).join(", ")}>
      {parts.map(({ color, ms }) => (
        <i style={{ width: `${(100 * ms) / longestMs}%`, background: `var(--${color})` }} />
      ))}
    </div>
  );
}
