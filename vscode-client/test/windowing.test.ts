import { expect, test, vi } from "vitest";
import { fitted, handleKey, panned, wheeled, zoomed } from "../webview/windowing";

const END = 1000;
const SHORTEST = 10;

function afterWheel(event: Partial<WheelEvent>) {
  const box = { left: 50, width: 200 } as DOMRect;
  return wheeled(
    { deltaX: 0, deltaY: 0, clientX: 50, ...event } as WheelEvent,
    box,
    [200, 600],
    END,
    SHORTEST,
  );
}

test("a window keeps its length at an edge, unless the axis is shorter", () => {
  expect(fitted([-50, 50], END)).toEqual([0, 100]);
  expect(fitted([-50, 5000], END)).toEqual([0, END]);
  expect(panned([200, 600], 0.25, END)).toEqual([300, 700]);
  expect(panned([200, 600], 9, END)).toEqual([600, END]);
});

test("zooming keeps the anchor in its place, down to the shortest window", () => {
  expect(zoomed([200, 600], 0.5, 0.25, END, SHORTEST)).toEqual([250, 450]);
  expect(zoomed([200, 600], 0.001, 0.5, END, SHORTEST)).toEqual([395, 405]);
});

test("Ctrl with the wheel zooms at the pointer, by a bounded step", () => {
  const [from, to] = afterWheel({ ctrlKey: true, deltaY: -40, clientX: 250 }) ?? [];
  expect(from).toBeGreaterThan(200);
  expect(to).toBeCloseTo(600);
  expect(afterWheel({ metaKey: true, deltaY: -4000, clientX: 250 })).toEqual([from, to]);
});

test("a sideways scroll pans, and any other is left to the page", () => {
  expect(afterWheel({ deltaX: 50, deltaY: 10 })).toEqual([300, 700]);
  expect(afterWheel({ shiftKey: true, deltaY: -50 })).toEqual([100, 500]);
  expect(afterWheel({ deltaX: 10, deltaY: 50 })).toBeNull();
});

test.each([
  [{ key: "w" }, 1],
  [{ key: "x" }, 0],
  [{ key: "w", ctrlKey: true }, 0],
  [{ key: "w", metaKey: true }, 0],
  [{ key: "w", altKey: true }, 0],
])("the key %j is taken %i times", (pressed, times) => {
  const [action, preventDefault, stopPropagation] = [vi.fn(), vi.fn(), vi.fn()];
  handleKey({ ...pressed, preventDefault, stopPropagation } as unknown as KeyboardEvent, { w: action });
  const counts = [action, preventDefault, stopPropagation].map((each) => each.mock.calls.length);
  expect(counts).toEqual([times, times, times]);
});
