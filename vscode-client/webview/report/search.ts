/** Finds frames by name, among those that the file holds. */
import type { FlameGraph } from "../../src/server/protocol";
import type { Frame } from "../flame/frames";
import { formatCount, formatValue } from "../format";

/** Marks the frames whose name holds every word, and gives them heaviest first. */
export function search(graph: FlameGraph, frames: Frame[], text: string): { matches: Frame[]; label: string } {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const covered = new Set<Frame | undefined>();
  let [cost, isExact] = [0, true];
  frames.forEach((frame, row) => {
    const name = frame.name.toLowerCase();
    frame.isMatch = words.length ? !!frame.parent && words.every((word) => name.includes(word)) : undefined;
    if (frame.isMatch || covered.has(frame.parent)) {
      // A match under another is already in that one's total.
      cost += covered.has(frame.parent) ? 0 : frame.total;
      covered.add(frame);
    } else if (graph.frames.leftOut[row]) {
      isExact = false;
    }
  });
  const matches = frames.filter(({ isMatch }) => isMatch).sort((a, b) => b.total - a.total);
  const count = `${formatCount(matches.length)} ${matches.length === 1 ? "frame" : "frames"}`;
  const label = matches.length
    ? `${count} · ${isExact ? "" : "at least "}${formatValue(cost, graph.unit)}`
    : `No match${isExact ? "" : " among the frames that this file holds"}`;
  return { matches, label: words.length ? label : "" };
}
