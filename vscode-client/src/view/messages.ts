/** What the extension and the trace view's page say to each other. */
import type { Finding, Location, OpenedTrace, Pause, Selection } from "../server/protocol";

/** The requests that the page may make, without `hotlens/`. The extension adds the trace's id, or for
 * `ofBaseline: true` its baseline's. */
export const PAGE_REQUESTS = [
  "select",
  "report",
  "tracks",
  "flameGraph",
  "functionTable",
  "stackContext",
  "gcPauses",
  "explainPause",
  "heapSizes",
  "threadStates",
  "fileIo",
  "ioTimeline",
  "events",
  "requests",
  "waterfall",
  "pool",
  "loopBlocks",
  "diff",
  "health",
] as const;

export type PageRequest = (typeof PAGE_REQUESTS)[number];

export type Tab = "findings" | "flame" | "requests" | "blocks" | "compare" | "gc" | "io" | "events" | "notes";

export interface Reveal {
  tab: Tab;
  pause?: Pause;
}

export const BASES = [
  { basis: "auto", label: "Automatic", use: "By how the two were recorded" },
  { basis: "total", label: "As recorded", use: "For two runs of the same work" },
  { basis: "rate", label: "Per second", use: "For two stretches of a service under equal load" },
  { basis: "request", label: "Per request", use: "For a service under any load" },
  { basis: "share", label: "As shares", use: "To see how the mix changed" },
] as const;

export interface Shown {
  trace: OpenedTrace;
  selection: Selection;
  /** The lenses show this trace. */
  isActive: boolean;
  baselineTrace: OpenedTrace | undefined;
}

/** Turns the page to a tab. `show` is for a finding's evidence, whose filter has been selected by then. */
export type Turn = { kind: "reveal"; reveal: Reveal } | ({ kind: "show" } & Pick<Finding, "view" | "gc">);

export type ToPage =
  | { kind: "status"; title: string; message: string }
  | { kind: "trace"; shown: Shown }
  | Turn
  | { kind: "reply"; id: number; result?: unknown; error?: string };

export type FromPage =
  /** A revived page is that of a tab which VS Code brought back, and not one that the user just opened. */
  | { kind: "ready"; isRevived: boolean }
  | { kind: "request"; id: number; method: PageRequest; params: object }
  | { kind: "source"; params: object; keepsFocus?: boolean }
  | { kind: "copy"; text: string }
  | { kind: "location"; location: Location }
  | { kind: "chooseBaseline" };
