/** The page's only way out: messages to the extension, and the state that VS Code keeps over a reload. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { makeNamesPrintable } from "../src/text";
import type { FromPage, PageRequest, ToPage } from "../src/view/messages";
import { Params, recordingOf, Result } from "../src/server/protocol";
import type { Order } from "./sorting";

interface Kept {
  /** Tells recordings apart, since `values` holds function ids and times. */
  recording?: string;
  values?: Record<string, unknown>;
}

const api = acquireVsCodeApi<Kept>();
let kept: Kept = api.getState() ?? {};
const awaited = new Map<number, (reply: { result?: unknown; error?: string }) => void>();
let lastId = 0;
/** Counts changes of the trace itself, as when symbols are found: every answer is then out of date. */
const edition = { number: 0, text: "" };

export function post(message: FromPage): void {
  api.postMessage(message);
}

export function connect(listener: (message: ToPage) => void): void {
  window.addEventListener("message", ({ data, origin }: MessageEvent<ToPage>) => {
    if (origin !== window.origin) {
      return;
    }
    if (data.kind === "reply") {
      makeNamesPrintable(data.result);
      awaited.get(data.id)?.(data);
      awaited.delete(data.id);
      return;
    }
    if (data.kind === "trace") {
      const { trace, baselineTrace } = data.shown;
      makeNamesPrintable([trace, baselineTrace]);
      const text = JSON.stringify([trace, baselineTrace]);
      Object.assign(edition, { number: edition.number + Number(text !== edition.text), text });
      const recording = recordingOf(trace);
      keep({ recording, values: recording === kept.recording ? kept.values : {} });
    }
    listener(data);
  });
  post({ kind: "ready", isRevived: kept.recording !== undefined });
}

function keep(change: Kept): void {
  kept = api.setState({ ...kept, ...change });
}

/** A part that is on the page does not notice, and one that comes later starts with it. */
export function keepValue(name: string, value: unknown): void {
  keep({ values: { ...kept.values, [name]: value } });
}

/** As `useState`, but the value is there again after a reload or a visit to another tab. */
export function useKept<T>(name: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(kept.values && name in kept.values ? (kept.values[name] as T) : initial);
  return [
    value,
    (next) => {
      keepValue(name, next);
      setValue(next);
    },
  ];
}

/** For a part that the keeper of the value renders, and so renders again when it changes. */
export function keptValue(name: string): unknown {
  return kept.values?.[name];
}

/** A table's order on the server: `order` for the request, and `sorting` for the table. */
export function useOrder<Sort extends string>(name: string, initial: Sort) {
  const [order, setOrder] = useKept<Order<Sort>>(name, { sort: initial, reverse: false });
  return { order, sorting: { ...order, onSort: (sort: Sort, reverse: boolean) => setOrder({ sort, reverse }) } };
}

export function request<M extends PageRequest>(method: M, params: Params<M>): Promise<Result<M>> {
  const id = ++lastId;
  post({ kind: "request", id, method, params });
  return new Promise((resolve, reject) =>
    awaited.set(id, ({ result, error }) =>
      error === undefined ? resolve(result as Result<M>) : reject(new Error(error)),
    ),
  );
}

export interface Answer<T> {
  /** While `isBusy`, that of an earlier question. */
  data?: T;
  error?: string;
  isBusy: boolean;
}

/**
 * The answer to the latest params, or nothing for `null`. One request is under way at a time, so a drag
 * or a wheel never queues up work. A change of `version` asks again.
 */
export function useQuery<M extends PageRequest>(
  method: M,
  params: Params<M> | null,
  version: unknown = null,
): Answer<Result<M>> {
  const question = params && JSON.stringify([params, version, edition.number]);
  const [last, setLast] = useState<{ question?: string; data?: Result<M>; error?: string }>({});
  const isAsking = useRef(false);
  // A plain effect would wait until the last answer has been painted.
  useLayoutEffect(() => {
    if (params && question && question !== last.question && !isAsking.current) {
      isAsking.current = true;
      void request(method, params)
        .then(
          (data) => ({ data }),
          (error: unknown) => ({ error: error instanceof Error ? error.message : String(error) }),
        )
        .then((outcome) => {
          isAsking.current = false;
          setLast({ question, ...outcome });
        });
    }
  }, [question, last]);
  const isBusy = question !== last.question;
  return question ? { data: last.data, error: isBusy ? undefined : last.error, isBusy } : { isBusy: false };
}
