/** The parts of the server's replies that the page draws. docs/protocol.md describes the whole. */
import type {
  Events,
  FileIo,
  GcPauses,
  HeapSizes,
  IoTimeline,
  ThreadStates,
  Verdict,
} from "./runtimeReplies";

export interface Totals {
  unit: string | null;
  total: number | null;
  samples: number;
  summary: string;
}

export interface Track {
  pid?: number | null;
  tid?: number | null;
  name: string | null;
  label: string;
  values: number[];
}

export interface Buckets {
  startMs: number;
  bucketMs: number;
}

export interface PauseColumns {
  count: number;
  estimated: boolean;
  startMs: number[];
  pauseMs: number[];
  generation: (number | null)[];
  number: (number | null)[];
  pid: (number | null)[];
}

export interface Tracks extends Buckets {
  unit: string | null;
  all: Track | null;
  processes: Track[];
  processCount: number;
  threads: Track[];
  threadCount: number;
  gc: PauseColumns | null;
}

export interface FlameGraph extends Totals {
  label: string;
  found: { label: string } | null;
  frames: {
    parent: number[];
    depth: number[];
    function: number[];
    start: number[];
    total: number[];
    before?: (number | null)[];
    change?: (number | null)[];
    significant?: number[];
  };
  functions: { id: number[]; name: string[]; module: number[]; own: number[]; matches: number[] | null };
}

export interface Named {
  id: number;
  name: string;
  shortName: string;
  module: string | null;
}

export interface FunctionRow extends Named {
  self: number;
  total: number;
  own: boolean;
  selfLabel: string;
  totalLabel: string;
  selfShare: string;
  totalShare: string;
}

export interface Neighbour extends Named {
  share: number | null;
  label: string;
}

export interface StackContext {
  function: Named & { label: string };
  frame: { label: string } | null;
  recursive: boolean;
  remark: string | null;
  noneLabel: string;
  callers: Neighbour[];
  callerCount: number;
  callees: Neighbour[];
  calleeCount: number;
  breakdown: { title: string; rows: { name: string | null; label: string }[] } | null;
  location: object | null;
}

export interface Change {
  before: number | null;
  scaledBefore: number | null;
  after: number | null;
  change: number | null;
  significant: boolean;
  label: string;
}

export interface Diff extends Totals {
  baseline: Totals;
  basis: string;
  otherBasis: string | null;
  scale: number | null;
  comparison: string;
  warnings: string[];
  whole: Change;
  functions: (Change & Omit<Named, "id"> & { id: number | null })[];
}

export interface Replies {
  select: null;
  tracks: Tracks;
  flameGraph: FlameGraph;
  functionTable: Totals & { count: number; functions: FunctionRow[] };
  stackContext: StackContext;
  gcPauses: GcPauses;
  explainPause: Verdict;
  heapSizes: HeapSizes;
  threadStates: ThreadStates;
  fileIo: FileIo;
  ioTimeline: IoTimeline;
  events: Events;
  diff: Diff;
  health: { summary: string; answers: { available: boolean; label: string }[] };
}
