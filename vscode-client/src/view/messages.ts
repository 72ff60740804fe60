/** What the extension and the trace view's page say to each other. */
import type { Filter, Pause, Selection, Trace } from "../server/protocol";

/** The requests that the page may make, without `hotlens/`. The extension adds the trace's id. */
export const PAGE_REQUESTS = [
  "select",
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
  "diff",
  "health",
] as const;

export type PageRequest = (typeof PAGE_REQUESTS)[number];

export type Tab = "flame" | "compare" | "gc" | "io" | "events" | "notes";

export interface Reveal {
  tab: Tab;
  pause?: Pause;
}

/** A selection that outlives the server, and so names traces by their paths. */
export interface SavedSelection {
  filter: Filter;
  baseline?: { path: string; filter: Filter | null; basis: string };
}

export interface Shown {
  trace: Trace;
  selection: Selection;
  /** The lenses show this trace. */
  isActive: boolean;
  saved: SavedSelection;
}

export type ToPage =
  | { kind: "status"; title: string; message: string }
  | { kind: "trace"; shown: Shown }
  | { kind: "reveal"; reveal: Reveal }
  | { kind: "reply"; id: number; result?: unknown; error?: string };

export type FromPage =
  | { kind: "ready"; saved?: SavedSelection }
  | { kind: "request"; id: number; method: PageRequest; params: object }
  | { kind: "source"; params: object }
  | { kind: "chooseBaseline" };
