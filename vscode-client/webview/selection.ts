/** The one selection, as the parts of the page see and change it. */
import { useEffect, useRef, useState } from "preact/hooks";
import type { Filter } from "../src/server/protocol";
import type { Shown } from "../src/view/messages";
import { request, useKept } from "./host";

export type Range = [fromMs: number, toMs: number];

export interface Selecting extends Shown {
  /** Ahead of the server's during a drag, and while a change is on its way. */
  filter: Filter;
  range: Range | null;
  /** 0 for a trace without times. */
  durationMs: number;
  /** For lists whose rows select a range: without it, a click would leave that row alone in the list. */
  listFilter: Filter;
  /** Set by a click on such a row. */
  picked: Range | null;
  error: string | undefined;
  select: (change: Filter) => void;
  /** The last that was chosen on this page for its own sake. */
  chosenProcess: Filter["process"];
  /** Selects this and nothing else. Its range counts as picked, so lists keep their other rows. */
  replace: (filter: Filter) => void;
  /** Takes the baseline params of `hotlens/select`. */
  setBaseline: (params: object) => void;
  preview: (range: Range) => void;
  /** `more` is whatever else the row selects, which the list does not follow either. */
  pick: (range: Range, more?: Filter) => void;
}

const PLACES: (keyof Filter)[] = ["fromMs", "toMs", "process", "thread"];

export function rangeFields(range: Range | null): Filter {
  return { fromMs: range?.[0] ?? null, toMs: range?.[1] ?? null };
}

/** Where a filter looks, whatever its metric. */
export function partOf(filter: Filter): Filter {
  const { process = null, thread = null, fromMs = null, toMs = null, route = null, request = null } = filter;
  return { process, thread, fromMs, toMs, route, request };
}

export function isSamePart(a: Filter, b: Filter): boolean {
  return JSON.stringify(partOf(a)) === JSON.stringify(partOf(b));
}

export function useSelection(shown: Shown): Selecting {
  const [ahead, setAhead] = useState<Filter | null>(null);
  const [error, setError] = useState<string>();
  const [lastPick, setLastPick] = useKept<{ range: Range; outer: Filter } | null>("pick", null);
  const chosenProcess = useRef<Filter["process"]>(undefined);
  const settled = JSON.stringify(shown.selection.filter);
  useEffect(() => setError(undefined), [settled]);

  const durationMs = shown.trace.hasTimes ? (shown.trace.durationMs ?? 0) : 0;
  const filter = ahead ?? shown.selection.filter;
  const { fromMs = null, toMs = null } = filter;
  const picked = lastPick?.range[0] === fromMs && lastPick.range[1] === toMs ? lastPick : null;
  const listFilter = { ...filter, ...picked?.outer };

  const send = (params: object) => {
    setError(undefined);
    return request("select", params).catch((refusal: unknown) =>
      setError(refusal instanceof Error ? refusal.message : String(refusal)),
    );
  };
  const select = (change: Filter) => {
    const next = { ...filter, ...change };
    if (picked && !("fromMs" in change) && "process" in change) {
      setLastPick({ ...picked, outer: { fromMs: picked.outer.fromMs, toMs: picked.outer.toMs } });
    }
    setAhead(next);
    // The server announces a change before it replies.
    void send({ filter: next }).then(() => setAhead((current) => (current === next ? null : current)));
  };
  return {
    ...shown,
    filter,
    range: fromMs === null && toMs === null ? null : [fromMs ?? 0, toMs ?? durationMs],
    durationMs,
    listFilter,
    picked: picked?.range ?? null,
    error,
    chosenProcess: chosenProcess.current,
    select: (change) => {
      chosenProcess.current = "process" in change ? change.process : chosenProcess.current;
      select(change);
    },
    replace: (next) => {
      const { fromMs: from = null, toMs: to = null } = next;
      chosenProcess.current = undefined;
      select({ metric: next.metric ?? null, rawStacks: false, ...partOf(next) });
      setLastPick(from === null || to === null ? null : { range: [from, to], outer: { ...rangeFields(null), thread: null } });
    },
    setBaseline: (params) => void send(params),
    preview: (range) => setAhead({ ...filter, ...rangeFields(range) }),
    pick: (range, more = {}) => {
      const change = { ...more, ...rangeFields(range) };
      const narrowed = [...Object.keys(picked?.outer ?? {}), ...Object.keys(change)] as (keyof Filter)[];
      const outer = narrowed.filter((field) => PLACES.includes(field)).map((field) => [field, listFilter[field] ?? null]);
      setLastPick({ range, outer: Object.fromEntries(outer) as Filter });
      select(change);
    },
  };
}
