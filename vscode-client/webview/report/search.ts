/** Finds frames by name, among those that the file holds. */
import { Frame, matchesOf } from "../flame/frames";
import { formatCount, formatValue } from "../format";

/** Marks the frames whose name holds every word, and gives them heaviest first. */
export function search(frames: Frame[], text: string, unit: string | null): { matches: Frame[]; label: string } {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const covered = new Set<Frame | undefined>();
  let [cost, isExact] = [0, true];
  for (const frame of frames) {
    const name = frame.name.toLowerCase();
    frame.isMatch = words.length ? !!frame.parent && words.every((word) => name.includes(word)) : undefined;
    if (frame.isMatch || covered.has(frame.parent)) {
      // A match under another is already in that one's total.
      cost += covered.has(frame.parent) ? 0 : frame.total;
      covered.add(frame);
    } else if (frame.leftOut) {
      isExact = false;
    }
  }
  const matches = matchesOf(frames);
  const count = `${formatCount(matches.length)} ${matches.length === 1 ? "match" : "matches"}`;
  const label = matches.length
    ? `${count} · ${isExact ? "" : "at least "}${formatValue(cost, unit)}`
    : `No match${isExact ? "" : " among the frames that this file holds"}`;
  return { matches, label: words.length ? label : "" };
}
