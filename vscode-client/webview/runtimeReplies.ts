/** The replies about GCs, thread states, file I/O and events, as far as the page draws them. */
import type { Note, Pause } from "../src/server/protocol";
import type { Buckets } from "./replies";

type Figure = number | null;

export interface Collection extends Pause {
  generation: Figure;
  type: string | null;
  reason: string | null;
  suspendMs: Figure;
  heapBeforeBytes: Figure;
  heapAfterBytes: Figure;
  promotedBytes: Figure;
  interrupted: string | null;
  title: string;
  label: string;
}

export interface GcPauses {
  count: Figure;
  label: string;
  collections: Collection[];
}

export interface Heap {
  heap: number;
  tid: Figure;
  workingMs: Figure;
  waitingMs: Figure;
  blockedMs: Figure;
  stolenMs: Figure;
  spans: { startMs: number; endMs: number; state: string; stage: string | null }[];
}

export interface StackFrame {
  id: number;
  name: string;
}

export interface Verdict {
  title: string;
  cause: string;
  summary: string;
  advice: string[];
  unknowns: { message: string; remedy: string }[];
  slowestHeap: Figure;
  heaps: Heap[];
  blocks: { label: string; stack: StackFrame[] | null }[] | null;
  culprits: { label: string; stack: StackFrame[] | null }[] | null;
}

export interface HeapSizes extends Buckets {
  processes: { pid: Figure; name: string | null; beforeBytes: Figure[]; afterBytes: Figure[] }[] | null;
}

export interface StateTrack {
  runningMs: number[];
  readyMs: number[];
  blockedMs: number[];
}

export interface ThreadStates extends Buckets {
  threads: { pid: Figure; tid: Figure; track: StateTrack | null }[] | null;
}

export interface IoTimeline extends Buckets {
  readBytes: number[] | null;
  writeBytes: number[] | null;
  diskReadBytes: number[] | null;
  diskWriteBytes: number[] | null;
}

export interface FileRow {
  id: number;
  path: string | null;
  title: string;
  label: string;
  reads: Figure;
  writes: Figure;
  readBytes: Figure;
  writeBytes: Figure;
  diskReadBytes: Figure;
  diskWriteBytes: Figure;
  timeMs: Figure;
  failures: Figure;
}

export interface FileIo {
  recorded: boolean;
  label: string;
  fileCount: Figure;
  files: FileRow[];
  processes: { pid: Figure; name: string | null; label: string }[];
  stacks: { frames: StackFrame[]; label: string }[] | null;
  notes: Note[];
}

export interface Span {
  startMs: number;
  endMs: number;
}

export interface AppEvent {
  id: number;
  timeMs: number;
  pid: Figure;
  tid: Figure;
  provider: string;
  name: string;
  fields: Record<string, unknown> | null;
  text: string;
  span: (Span & { durationMs: number }) | null;
}

export interface Events {
  count: number;
  offset: number;
  nextOffset: Figure;
  label: string;
  events: AppEvent[];
  kinds: { provider: string; name: string; count: number }[];
  markers: (Buckets & { counts: number[] }) | null;
  spans: (Span & { id: number; name: string })[] | null;
}
