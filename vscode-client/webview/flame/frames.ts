/** The server's columns as frames that know their neighbours. A path of function ids names a frame. */
import { formatChange } from "../format";
import type { FlameGraph } from "../../src/server/protocol";

export interface Frame {
  /** Null for the root, which holds all. */
  id: number | null;
  name: string;
  module: number;
  isOwn: boolean;
  isMatch: boolean | undefined;
  depth: number;
  start: number;
  total: number;
  /** Undefined without a baseline, and null for a frame that the baseline lacks. */
  change: number | null | undefined;
  isKnownInBaseline: boolean;
  isSignificant: boolean;
  parent: Frame | undefined;
  /** From left to right. */
  children: Frame[];
}

export function framesOf({ frames, functions, label }: FlameGraph): Frame[] {
  const made: Frame[] = [];
  frames.function.forEach((at, row) => {
    const parent = made[frames.parent[row] ?? -1];
    const frame: Frame = {
      id: functions.id[at] ?? null,
      name: functions.name[at] ?? `All · ${label}`,
      module: functions.module[at] ?? -1,
      isOwn: functions.own[at] === 1,
      isMatch: functions.matches ? functions.matches[at] === 1 : undefined,
      depth: frames.depth[row] ?? 0,
      start: frames.start[row] ?? 0,
      total: frames.total[row] ?? 0,
      change: frames.change?.[row],
      isKnownInBaseline: typeof frames.before?.[row] === "number",
      isSignificant: frames.significant?.[row] === 1,
      parent,
      children: [],
    };
    made.push(frame);
    parent?.children.push(frame);
  });
  made.forEach(({ children }) => children.sort((a, b) => a.start - b.start));
  return made;
}

export function changeOf({ change, isKnownInBaseline, isSignificant }: Frame): string | undefined {
  if (change === undefined || !isKnownInBaseline) {
    return change === undefined ? undefined : "unknown";
  }
  if (change === 0) {
    return "same as baseline";
  }
  const text = change === null ? "not in baseline" : `${formatChange(change)} vs baseline`;
  return isSignificant ? text : `${text} (within noise)`;
}

/** Without the root. */
export function stackOf(frame: Frame): Frame[] {
  const stack = [];
  for (let each = frame; each.parent; each = each.parent) {
    stack.push(each);
  }
  return stack.reverse();
}

export function pathOf(frame: Frame): number[] {
  return stackOf(frame).map(({ id }) => id ?? -1);
}

/** The last frame of the path that the graph has. */
export function deepestOn(root: Frame, path: number[]): Frame {
  let frame = root;
  for (const id of path) {
    const child = frame.children.find((each) => each.id === id);
    if (!child) {
      break;
    }
    frame = child;
  }
  return frame;
}
