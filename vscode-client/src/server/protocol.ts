/** The parts of the server's protocol that this client uses. docs/protocol.md describes the whole. */
import { Location, NotificationType, RequestType } from "vscode-languageclient/node";

export interface Filter {
  metric?: string | null;
  process?: number | string | null;
  thread?: number | null;
  fromMs?: number | null;
  toMs?: number | null;
}

export interface Process {
  pid: number | null;
  name: string | null;
  samples: number;
  gcs: number | null;
}

export interface Metric {
  id: string;
  label: string;
  estimated: boolean;
}

export interface Note {
  code: string;
  severity: "info" | "warning" | "error";
  message: string;
  remedy: string;
}

export type TraceId = string | number;

export interface Trace {
  traceId: TraceId;
  path: string;
  name: string;
  format: string;
  durationMs: number | null;
  hasTimes: boolean;
  events: number | null;
  lostEvents: number | null;
  processes: Process[];
  metrics: Metric[];
  notes: Note[];
  health: { matters: boolean; summary: string; remedy: string | null };
  /** Only in the reply to a request that asked for it. */
  preselected?: { message: string } | null;
}

export interface Baseline {
  traceId: TraceId;
  path: string;
  /** Null until the user narrows it. */
  filter: Filter | null;
  usedFilter: Filter;
  basis: string;
  label: string;
  summary: string;
}

export interface Selection {
  traceId: TraceId;
  filter: Filter;
  label: string;
  summary: string;
  baseline: Baseline | null;
}

export interface State {
  active: Selection | null;
  traces: Trace[];
}

export interface FunctionRow {
  id: string | number;
  name: string;
  shortName: string;
  module: string | null;
  label: string;
  location: Location | null;
}

export interface HotFunction extends FunctionRow {
  /** The name with its cost in front, for narrow lists. */
  title: string;
}

export interface FunctionReference {
  traceId: TraceId;
  function: FunctionRow["id"];
}

interface Neighbours {
  function: FunctionRow;
  callers: FunctionRow[];
  callees: FunctionRow[];
}

interface GcPauses {
  label: string;
  collections: (Pause & { title: string; label: string })[];
}

/** Enough of a GC to select it and to ask for its verdict. */
export interface Pause {
  pid: number | null;
  number: number | null;
  startMs: number;
  pauseMs: number | null;
  endMs?: number | null;
}

export const OPEN = new RequestType<
  { path: string; preselect: boolean; workDoneToken?: string },
  Trace,
  void
>("hotlens/open");
export const CLOSE = new RequestType<{ traceId: TraceId }, unknown, void>("hotlens/close");
export const SELECT = new RequestType<
  {
    traceId: TraceId;
    filter?: Filter;
    baselineId?: TraceId | null;
    baselineFilter?: Filter | null;
    basis?: string;
  },
  unknown,
  void
>("hotlens/select");
export const HOT_FUNCTIONS = new RequestType<
  { traceId: TraceId; limit: number; sort: "self" | "total"; ownFirst: boolean },
  { functions: HotFunction[] },
  void
>("hotlens/hotFunctions");
export const SYMBOLS = new RequestType<
  { traceId: TraceId; limit: number },
  { label: string; modules: { name: string; status: string; title: string; label: string; remedy: string | null }[] },
  void
>("hotlens/symbols");
export const NEIGHBOURS = new RequestType<FunctionReference, Neighbours, void>("hotlens/neighbours");
export const GC_PAUSES = new RequestType<{ traceId: TraceId; limit: number; filter: Filter }, GcPauses, void>(
  "hotlens/gcPauses",
);
export const STACK_CONTEXT = new RequestType<object, { location: Location | null }, void>(
  "hotlens/stackContext",
);
export const LINE_HEAT = new RequestType<{ uri: string }, { lines: { line: number; heat: number }[]; withheld?: string | null }, void>(
  "hotlens/lineHeat",
);
export const DID_CHANGE = new NotificationType<State>("hotlens/didChange");

export const SHOW_HOT_STACKS = "hotlens.server.showHotStacks";
export const SHOW_NEIGHBOURS = "hotlens.server.showNeighbours";
export const RELOAD = "hotlens.server.reload";
export const WHY_NO_LENS = "hotlens.server.whyNoLens";
