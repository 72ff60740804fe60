/** The server's protocol. Its requests and their types are generated. */
import type { OpenedTrace, Requests } from "./protocol.generated";

export type * from "./protocol.generated";

export type Method = keyof Requests;
export type Params<M extends Method> = Requests[M]["params"];
export type Result<M extends Method> = Requests[M]["result"];
export type SortOf<M extends "gcPauses" | "fileIo" | "functionTable"> = NonNullable<Params<M>["sort"]>;

export interface FunctionReference {
  traceId: string;
  function: number;
}

/** Enough of a GC to select it and to ask for its verdict. */
export interface Pause {
  pid: number | null;
  number: number | null;
  startMs: number;
  pauseMs: number | null;
  endMs?: number | null;
}

export const SHOW_NEIGHBOURS = "hotlens.server.showNeighbours";

/** Tells apart two recordings at one path. */
export function recordingOf({ events, durationMs, metrics }: OpenedTrace): string {
  return JSON.stringify([events, durationMs, metrics]);
}
