/** A lane is one row of the timeline. Each kind says how it is drawn, and what lies under the pointer. */
import type { ScaleLinear } from "d3-scale";
import type { Surface } from "../surface";

/** From milliseconds to pixels. */
export type TimeScale = ScaleLinear<number, number>;

interface Buckets {
  startMs: number;
  bucketMs: number;
}

export interface Found {
  lines: string[];
  onClick?: () => void;
}

export interface Lane {
  key: string;
  title: string;
  /** A figure after the title. */
  detail?: string;
  /** What the top of the lane stands for. */
  peak?: string;
  height: number;
  /** The title is a button that narrows the selection to this lane, or widens it again. */
  choice?: { isChosen: boolean; toggle: () => void };
  isDimmed?: boolean;
  /** Its `detail` is what the lanes are compared by, and stays in a narrow view. */
  isRanked?: boolean;
  /** What `draw` draws, to tell when it must run again. */
  data: unknown[];
  draw: (surface: Surface, x: TimeScale) => void;
  find: (ms: number, msPerPixel: number, y: number) => Found | null;
}

export interface Series {
  color: string;
  values: number[];
}

export function bucketAt({ startMs, bucketMs }: Buckets, ms: number): number {
  return Math.floor((ms - startMs) / bucketMs);
}

export function peakOf(series: number[][]): number {
  const sums = (series[0] ?? []).map((_, bucket) =>
    series.reduce((sum, values) => sum + (values[bucket] ?? 0), 0),
  );
  return Math.max(0, ...sums);
}

/** Stacked bars. One that is not zero is at least a pixel high. */
export function drawBars(
  { pen, theme, height }: Surface,
  x: TimeScale,
  at: Buckets,
  series: Series[],
  peak: number,
): void {
  const edge = (bucket: number) =>
    Math.round(x(at.startMs + bucket * at.bucketMs) * devicePixelRatio) / devicePixelRatio;
  const tops: number[] = [];
  for (const { color, values } of series) {
    pen.fillStyle = theme.color(color);
    values.forEach((value, bucket) => {
      if (value > 0) {
        const bottom = tops[bucket] ?? height;
        const top = (tops[bucket] = Math.max(2, bottom - Math.max(1, (value / peak) * (height - 2))));
        pen.fillRect(edge(bucket), top, Math.max(1, edge(bucket + 1) - edge(bucket)), bottom - top);
      }
    });
  }
}
