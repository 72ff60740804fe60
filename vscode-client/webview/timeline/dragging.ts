/** A drag selects a range, or moves one of its ends. With Shift or the middle button it pans. */
import { useRef } from "preact/hooks";
import { Range, rangeFields, Selecting } from "../selection";
import { clamp, panned } from "../windowing";
import type { TimeScale } from "./lanes";

const GRIP_PIXELS = 4;
const CLICK_PIXELS = 3;

interface Drag {
  startX: number;
  anchorMs: number;
  pannedFrom: Range | null;
  hasMoved: boolean;
}

/** The other end of the range, if the pointer is on one. */
export function endOpposite(range: Range | null, x: TimeScale, pixel: number): number | undefined {
  const gripped = range?.findIndex((ms) => Math.abs(x(ms) - pixel) <= GRIP_PIXELS) ?? -1;
  return gripped < 0 ? undefined : range?.[1 - gripped];
}

export function useDragging(selecting: Selecting, x: TimeScale, shown: Range, show: (range: Range) => void) {
  const drag = useRef<Drag | null>(null);
  const { durationMs } = selecting;
  const width = x(shown[1]);
  const msAt = (pixel: number) => {
    // No more digits than a pixel can tell.
    const decimals = clamp(Math.ceil(-Math.log10((shown[1] - shown[0]) / width)), 0, 6);
    return clamp(Number(x.invert(clamp(pixel, 0, width)).toFixed(decimals)), 0, Math.ceil(durationMs));
  };
  const rangeTo = ({ anchorMs }: Drag, pixel: number): Range => [
    Math.min(anchorMs, msAt(pixel)),
    Math.max(anchorMs, msAt(pixel)),
  ];
  return {
    start: (pixel: number, isPan: boolean) => {
      const anchorMs = endOpposite(selecting.range, x, pixel) ?? msAt(pixel);
      drag.current = { startX: pixel, anchorMs, pannedFrom: isPan ? shown : null, hasMoved: false };
    },
    move: (pixel: number) => {
      const { current } = drag;
      if (current && (current.hasMoved ||= Math.abs(pixel - current.startX) > CLICK_PIXELS)) {
        if (current.pannedFrom) {
          show(panned(current.pannedFrom, (current.startX - pixel) / width, durationMs));
        } else {
          selecting.preview(rangeTo(current, pixel));
        }
      }
    },
    /** True if it was no drag, but a click. */
    end: (pixel: number): boolean => {
      const { current } = drag;
      drag.current = null;
      if (current?.hasMoved && !current.pannedFrom) {
        const range = rangeTo(current, pixel);
        selecting.select(rangeFields(range[0] < range[1] ? range : null));
      }
      return current?.hasMoved === false && !current.pannedFrom;
    },
  };
}
