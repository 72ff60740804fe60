// Written by `python3 dev.py generate`. Do not edit.
import type { FlameGraph, HeapSizes, IoTimeline, LoopBlock, Tracks } from "../../src/server/protocol";

export interface PageContents {
  overview: Overview;
  evidence: Evidence[];
  evidenceOfFinding: number[];
  evidenceOfChanges: number | null;
  sourceNotice: string;
}

export interface Overview {
  trace: string;
  selection: string;
  summary: string;
  warning: string | null;
  findings: SharedFinding[];
  changes: Changes | null;
  unknown: string[];
}

export interface SharedFinding {
  kind: "hot-code" | "slow-await" | "thread-pool-starvation" | "event-loop-block" | "lock-contention" | "gc-pause" | "allocation" | "growing-heap" | "exceptions" | "file-io" | "startup" | "regression" | "recording";
  title: string;
  summary: string;
  advice: string;
  place: string | null;
  command: string;
  function: number | null;
  gc: number | null;
}

export interface Changes {
  baseline: string;
  whole: string | null;
  remarks: string[];
  tables: ChangeTable[];
}

export interface ChangeTable {
  subject: string;
  headings: string[];
  rows: ChangeRow[];
  isCut: boolean;
}

export interface ChangeRow {
  name: string;
  place: string | null;
  grew: boolean;
  cells: string[];
}

export interface Evidence {
  metric: string | null;
  graph: FlameGraph;
  places: (string | null)[];
  timeline: SharedTimeline | null;
  fromMs: number | null;
  toMs: number | null;
  excerpts: Excerpt[];
}

export interface SharedTimeline {
  tracks: Tracks;
  endMs: number;
  heap: HeapSizes | null;
  io: IoTimeline;
  blocks: LoopBlock[];
  blockCount: number;
}

export interface Excerpt {
  path: string;
  caveat: string | null;
  lines: SourceLine[];
}

export interface SourceLine {
  number: number;
  source: string;
  lens: string | null;
  label: string | null;
  share: number;
}
