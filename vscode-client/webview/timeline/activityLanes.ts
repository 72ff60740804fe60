/** The lanes of file I/O and of the application's events. */
import { fillFitted } from "../surface";
import { formatBytes, formatCount, formatMs } from "../format";
import type { EventPage, IoTimeline } from "../../src/server/protocol";
import type { Range } from "../selection";
import { bucketAt, drawBars, Lane, peakOf } from "./lanes";

const SPAN_ROWS = 4;
const SPAN_HEIGHT = 15;

export function ioLanes(io: IoTimeline): Lane[] {
  const kinds = [
    ["File I/O", io.readBytes, io.writeBytes],
    ["Disk I/O", io.diskReadBytes, io.diskWriteBytes],
  ] as const;
  return kinds.flatMap(([title, read, written]): Lane[] => {
    if (!read || !written) {
      return [];
    }
    const peak = peakOf([read, written]);
    const series = [
      { color: "read", values: read },
      { color: "written", values: written },
    ];
    const lane: Lane = {
      key: title,
      title,
      height: 24,
      data: [io],
      peak: `${formatBytes((peak / io.bucketMs) * 1000)}/s`,
      draw: (surface, x) => drawBars(surface, x, io, series, peak),
      find: (ms) => {
        const bytes = (values: number[]) => formatBytes(values[bucketAt(io, ms)] ?? 0);
        return { lines: [`${bytes(read)} read and ${bytes(written)} written in ${formatMs(io.bucketMs)}`] };
      },
    };
    return [lane];
  });
}

export function eventLanes(
  events: EventPage,
  pick: (range: Range) => void,
  showEvents: (range: Range) => void,
): Lane[] {
  const { markers } = events;
  const lanes: Lane[] = [];
  if (markers?.counts.some(Boolean)) {
    const peak = peakOf([markers.counts]);
    // One event must show beside a burst of thousands.
    const series = [{ color: "event", values: markers.counts.map((count) => count && peak + count) }];
    lanes.push({
      key: "events",
      title: "Events",
      detail: formatCount(events.count),
      height: 18,
      data: [events],
      draw: (surface, x) => drawBars(surface, x, markers, series, 2 * peak),
      find: (ms) => {
        const at = bucketAt(markers, ms);
        const bucket = [at, at - 1, at + 1].find((each) => markers.counts[each]);
        if (bucket === undefined) {
          return null;
        }
        const [from, count] = [markers.startMs + bucket * markers.bucketMs, markers.counts[bucket] ?? 0];
        return {
          lines: [
            `${formatCount(count)} ${count === 1 ? "event" : "events"} in ${formatMs(markers.bucketMs)}`,
          ],
          onClick: () => showEvents([from, from + markers.bucketMs]),
        };
      },
    });
  }
  return [...lanes, ...spanLane(events, pick)];
}

/** Spans that overlap get rows of their own, and share the last row when those run out. */
function spanLane(events: EventPage, pick: (range: Range) => void): Lane[] {
  const freeFrom: number[] = [];
  const placed = [...(events.spans ?? [])]
    .sort((a, b) => a.startMs - b.startMs)
    .map((span) => {
      const free = freeFrom.findIndex((ms) => ms <= span.startMs);
      const row = free < 0 ? Math.min(freeFrom.length, SPAN_ROWS - 1) : free;
      freeFrom[row] = Math.max(span.endMs, freeFrom[row] ?? 0);
      return { ...span, row };
    });
  const lane: Lane = {
    key: "spans",
    title: "Longest spans",
    height: Math.max(18, freeFrom.length * SPAN_HEIGHT + 2),
    data: [events],
    draw: ({ pen, theme, width }, x) => {
      for (const { startMs, endMs, name, row } of placed) {
        const [left, top] = [Math.max(0, x(startMs)), 1 + row * SPAN_HEIGHT];
        const length = Math.min(width, x(endMs)) - left;
        if (length >= 0) {
          pen.fillStyle = theme.color("span");
          pen.fillRect(left, top, Math.max(1, length - 1), SPAN_HEIGHT - 1);
          pen.fillStyle = theme.color("frame-text");
          fillFitted(pen, name, left + 3, top + SPAN_HEIGHT / 2, length - 6);
        }
      }
    },
    find: (ms, msPerPixel, y) => {
      const row = Math.floor((y - 1) / SPAN_HEIGHT);
      const span = placed.findLast(
        (each) => each.row === row && each.startMs - msPerPixel <= ms && ms <= each.endMs + msPerPixel,
      );
      return span
        ? {
            lines: [`${span.name} · ${formatMs(span.endMs - span.startMs)}`],
            onClick: () => pick([span.startMs, span.endMs]),
          }
        : null;
    },
  };
  return placed.length ? [lane] : [];
}
