/** GC pauses, coloured by generation. */
import type { Pause } from "../../src/server/protocol";
import { formatCount, formatMs } from "../format";
import type { PauseColumns } from "../replies";
import type { Lane } from "./lanes";

const REACH_PIXELS = 4;

export function generationColor(generation: number | null | undefined): string {
  return `gen${Math.min(generation ?? 1, 2)}`;
}

export function pauseLane(gc: PauseColumns, onPause: (pause: Pause) => void): Lane {
  const pauses = gc.startMs.map((startMs, row) => ({
    startMs,
    pauseMs: gc.pauseMs[row] ?? 0,
    generation: gc.generation[row] ?? null,
    number: gc.number[row] ?? null,
    pid: gc.pid[row] ?? null,
  }));
  const longest = Math.max(0, ...gc.pauseMs);
  return {
    key: "gc",
    title: gc.estimated ? "GC (sampled)" : "GC pauses",
    detail: formatCount(gc.count),
    height: 22,
    data: [gc],
    draw: ({ pen, theme, height }, x) => {
      // Pauses are mostly thinner than a pixel, so their height shows their length too.
      for (const { startMs, pauseMs, generation } of pauses) {
        const tall = 5 + (height - 7) * Math.sqrt(pauseMs / (longest || 1));
        pen.fillStyle = theme.color(generationColor(generation));
        pen.fillRect(x(startMs), height - tall, Math.max(1.5, x(startMs + pauseMs) - x(startMs)), tall);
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
