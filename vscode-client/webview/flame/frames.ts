/** The server's columns as frames that know their neighbours. A path of function ids names a frame. */
import { formatChange, formatValue } from "../format";
import type { FlameGraph } from "../../src/server/protocol";
import { paletteOf } from "./colors";
import { briefNamesOf, Overload, overloadsOf } from "./overloads";

export interface Frame {
  /** Null for the root, which holds all. */
  id: number | null;
  name: string;
  briefName: string;
  module: number;
  /** Its module's colour, a place in the palette. Undefined for a module that the legend lacks. */
  color: number | undefined;
  /** Only if the graph has another function of the same name. */
  overload: Overload | undefined;
  isOwn: boolean;
  isMatch: boolean | undefined;
  depth: number;
  start: number;
  total: number;
  self: number;
  share: string;
  /** The cost of the frames just below it that are too thin for this graph. */
  leftOut: number;
  /** Undefined without a baseline, and null for a frame that the baseline lacks. */
  change: number | null | undefined;
  isKnownInBaseline: boolean;
  isSignificant: boolean;
  parent: Frame | undefined;
  /** From left to right. */
  children: Frame[];
}

export function framesOf({ frames, functions, label, legend }: FlameGraph): Frame[] {
  const [colors, overloads, briefNames] = [
    paletteOf(legend),
    overloadsOf(functions.name),
    briefNamesOf(functions.name),
  ];
  const made: Frame[] = [];
  frames.function.forEach((at, row) => {
    const parent = made[frames.parent[row] ?? -1];
    const frame: Frame = {
      id: functions.id[at] ?? null,
      name: functions.name[at] ?? `All · ${label}`,
      briefName: briefNames[at] ?? "",
      module: functions.module[at] ?? -1,
      color: colors[functions.legend[at] ?? -1],
      overload: overloads.get(functions.name[at] ?? ""),
      isOwn: functions.own[at] === 1,
      isMatch: functions.matches ? functions.matches[at] === 1 : undefined,
      depth: frames.depth[row] ?? 0,
      start: frames.start[row] ?? 0,
      total: frames.total[row] ?? 0,
      self: frames.self[row] ?? 0,
      share: frames.share[row] ?? "",
      leftOut: frames.leftOut[row] ?? 0,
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

export function figuresOf(frame: Frame, unit: string | null): string {
  const own = frame.self > 0 && `${formatValue(frame.self, unit)} self`;
  return [frame.share, formatValue(frame.total, unit), own, changeOf(frame)].filter(Boolean).join(" · ");
}

/** Heaviest first. A function that calls itself is one match. */
export function matchesOf(frames: Frame[]): Frame[] {
  return frames
    .filter((frame) => frame.isMatch && stackOf(frame).find(({ id }) => id === frame.id) === frame)
    .sort((a, b) => b.total - a.total);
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

/** Nothing if the graph lacks it. */
export function frameOn(root: Frame, path: number[] | null): Frame | undefined {
  const nearest = path ? deepestOn(root, path) : undefined;
  return nearest?.depth === path?.length ? nearest : undefined;
}
