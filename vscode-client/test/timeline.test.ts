import { scaleLinear } from "d3-scale";
import { expect, test, vi } from "vitest";
import type { Surface } from "../webview/canvas";
import type { Range, Selecting } from "../webview/selection";
import { useDragging } from "../webview/timeline/dragging";
import { bucketAt, drawBars, peakOf } from "../webview/timeline/lanes";

vi.mock("../webview/host", () => ({}));
vi.mock("preact/hooks", () => ({ useRef: (current: unknown) => ({ current }) }));

const SHOWN: Range = [1000, 2000];
/** 10 ms to the pixel. */
const x = scaleLinear(SHOWN, [0, 100]);

function dragged(from: number, to: number, { range = null as Range | null, isPan = false } = {}) {
  const [select, preview, show] = [vi.fn(), vi.fn(), vi.fn()];
  const dragging = useDragging(
    { durationMs: 5000, range, select, preview } as unknown as Selecting,
    x,
    SHOWN,
    show,
  );
  dragging.start(from, isPan);
  dragging.move(to);
  return { isClick: dragging.end(to), select, preview, show };
}

test("a drag in either direction selects its range, within what is shown", () => {
  const { isClick, preview, select } = dragged(60, 20.04);
  expect(isClick).toBe(false);
  expect(preview).toHaveBeenCalledExactlyOnceWith([1200, 1600]);
  expect(select).toHaveBeenCalledExactlyOnceWith({ fromMs: 1200, toMs: 1600 });
  expect(dragged(60, 400).select).toHaveBeenCalledWith({ fromMs: 1600, toMs: 2000 });
});

test("a drag from an end of the range moves that end, and clears the range at the other", () => {
  const range: Range = [1200, 1600];
  expect(dragged(62, 80, { range }).select).toHaveBeenCalledWith({ fromMs: 1200, toMs: 1800 });
  expect(dragged(62, 20, { range }).select).toHaveBeenCalledWith({ fromMs: null, toMs: null });
});

test("a shaky click selects nothing", () => {
  const { isClick, select } = dragged(60, 62);
  expect(isClick).toBe(true);
  expect(select).not.toHaveBeenCalled();
});

test("a pan moves the window and leaves the selection", () => {
  const { show, select } = dragged(60, 10, { isPan: true });
  expect(show).toHaveBeenCalledExactlyOnceWith([1500, 2500]);
  expect(select).not.toHaveBeenCalled();
});

test("a bucket holds its start and not its end", () => {
  const buckets = { startMs: 1000, bucketMs: 100 };
  expect([999, 1000, 1099, 1100].map((ms) => bucketAt(buckets, ms))).toEqual([-1, 0, 0, 1]);
});

test("bars are stacked up to the peak, and the smallest is still seen", () => {
  vi.stubGlobal("devicePixelRatio", 1);
  const series = [
    { color: "read", values: [30, 0, 0.001] },
    { color: "write", values: [10, 0, 0] },
  ];
  const fillRect = vi.fn();
  const surface = { pen: { fillRect }, theme: { color: String }, height: 42 } as unknown as Surface;
  drawBars(surface, x, { startMs: 1000, bucketMs: 100 }, series, peakOf(series.map(({ values }) => values)));
  expect(fillRect.mock.calls).toEqual([
    [0, 12, 10, 30],
    [20, 41, 10, 1],
    [0, 2, 10, 10],
  ]);
});
