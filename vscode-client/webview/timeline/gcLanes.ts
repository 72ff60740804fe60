/** GC pauses, coloured by their length. */
import type { HeapSizes, Pause, PauseTrack } from "../../src/server/protocol";
import { formatBytes, formatCount, formatMs } from "../format";
import type { Lane } from "./lanes";

const REACH_PIXELS = 4;
const MOST_HEAP_LANES = 3;

export const PAUSE_LENGTHS = [
  { leastMs: 0, color: "short-pause", text: "Under 5 ms" },
  { leastMs: 5, color: "medium-pause", text: "5 to 20 ms" },
  { leastMs: 20, color: "long-pause", text: "20 ms or more" },
] as const;

export function pauseColor(pauseMs: number): string {
  return (PAUSE_LENGTHS.findLast(({ leastMs }) => pauseMs >= leastMs) ?? PAUSE_LENGTHS[0]).color;
}

export function pauseLane(gc: PauseTrack, onPause: (pause: Pause) => void): Lane {
  const pauses = gc.startMs.map((startMs, row) => ({
    startMs,
    pauseMs: gc.pauseMs[row] ?? 0,
    generation: gc.generation[row] ?? null,
    number: gc.number[row] ?? null,
    pid: gc.pid[row] ?? null,
  }));
  // The longest are drawn last, so that nothing covers them.
  pauses.sort((a, b) => a.pauseMs - b.pauseMs);
  const longest = Math.max(0, ...gc.pauseMs);
  return {
    key: "gc",
    title: gc.estimated ? "GC (sampled)" : "GC pauses",
    detail: formatCount(gc.count),
    height: 22,
    data: [gc],
    draw: ({ pen, theme, height }, x) => {
      // Pauses are mostly thinner than a pixel, so their height shows their length too.
      for (const { startMs, pauseMs } of pauses) {
        const tall = 5 + (height - 7) * Math.sqrt(pauseMs / (longest || 1));
        pen.fillStyle = theme.color(pauseColor(pauseMs));
        pen.fillRect(x(startMs), height - tall, Math.max(2, x(startMs + pauseMs) - x(startMs)), tall);
      }
    },
    find: (ms, msPerPixel) => {
      const reach = REACH_PIXELS * msPerPixel;
      const near = pauses.filter(
        ({ startMs, pauseMs }) => ms > startMs - reach && ms < startMs + pauseMs + reach,
      );
      const [pause] = near.sort((a, b) => b.pauseMs - a.pauseMs);
      if (!pause) {
        return null;
      }
      const name = `GC${pause.number === null ? "" : ` ${pause.number}`}`;
      const generation = pause.generation === null ? "" : ` · gen ${pause.generation}`;
      return {
        lines: [`${name}${generation} · paused ${gc.estimated ? "~" : ""}${formatMs(pause.pauseMs)}`],
        onClick: () => onPause(pause),
      };
    },
  };
}

/** The heap is measured only at GCs, so the line between two of them is a guess. */
export function heapLanes(sizes: HeapSizes): Lane[] {
  const processes = sizes.processes ?? [];
  return processes.slice(0, MOST_HEAP_LANES).flatMap(({ pid, name, beforeBytes, afterBytes }): Lane[] => {
    const points = afterBytes
      .map((after, bucket) => ({
        ms: sizes.startMs + (bucket + 0.5) * sizes.bucketMs,
        before: beforeBytes[bucket] ?? null,
        after,
      }))
      .filter(({ before, after }) => before !== null || after !== null);
    const line = points.flatMap(({ ms, before, after }) =>
      [before, after].flatMap((bytes) => (bytes === null ? [] : [{ ms, bytes }])),
    );
    const peak = Math.max(1, ...line.map(({ bytes }) => bytes));
    const lane: Lane = {
      key: `heap ${String(pid)} ${name ?? ""}`,
      title: processes.length > 1 ? `Heap of ${name ?? String(pid)}` : "Heap size",
      height: 24,
      data: [sizes],
      peak: formatBytes(peak),
      draw: ({ pen, theme, height }, x) => {
        pen.strokeStyle = pen.fillStyle = theme.color("heap");
        if (points.length === 1) {
          // One GC makes no line.
          line.forEach(({ ms, bytes }) =>
            pen.fillRect(x(ms) - 2, height - (bytes / peak) * (height - 3), 4, 3),
          );
        }
        pen.beginPath();
        line.forEach(({ ms, bytes }) => pen.lineTo(x(ms), height - (bytes / peak) * (height - 3)));
        pen.stroke();
        [line.at(-1), line[0]].forEach((point) => pen.lineTo(x(point?.ms ?? 0), height));
        pen.globalAlpha = 0.25;
        pen.fill();
      },
      find: (ms) => {
        const [near] = [...points].sort((a, b) => Math.abs(a.ms - ms) - Math.abs(b.ms - ms));
        return near
          ? { lines: [`Nearest GC: ${formatBytes(near.before)} before, ${formatBytes(near.after)} after`] }
          : null;
      },
    };
    return points.length ? [lane] : [];
  });
}
