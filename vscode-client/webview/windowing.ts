/** Zooming and panning a window on an axis, for the timeline and the flame graph alike. */
import type { Range } from "./selection";

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

/** Moves the window, and shortens it if it must, to lie between 0 and `end`. */
export function fitted([from, to]: Range, end: number): Range {
  const length = Math.min(to - from, end);
  const start = clamp(from, 0, end - length);
  return [start, start + length];
}

export function panned([from, to]: Range, share: number, end: number): Range {
  return fitted([from + (to - from) * share, to + (to - from) * share], end);
}

/** What is at `anchor`, a share of the window's width, stays where it is. */
export function zoomed(
  [from, to]: Range,
  factor: number,
  anchor: number,
  end: number,
  shortest: number,
): Range {
  const length = Math.max((to - from) * factor, shortest);
  const start = from + (to - from - length) * anchor;
  return fitted([start, start + length], end);
}

/** Ctrl with the wheel, or a pinch, zooms. A sideways scroll pans. Any other is left to scroll the page. */
export function wheeled(
  event: WheelEvent,
  box: DOMRect,
  shown: Range,
  end: number,
  shortest: number,
): Range | null {
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
  if (event.ctrlKey || event.metaKey) {
    const factor = Math.exp(clamp(event.deltaY, -40, 40) / 120);
    return zoomed(shown, factor, clamp((event.clientX - box.left) / box.width, 0, 1), end, shortest);
  }
  return event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)
    ? panned(shown, sideways / box.width, end)
    : null;
}

/** Runs the action of an unmodified key, and keeps the key from doing anything else. */
export function handleKey(event: KeyboardEvent, actions: Record<string, (() => void) | undefined>): void {
  const action = actions[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    event.stopPropagation();
    action();
  }
}
