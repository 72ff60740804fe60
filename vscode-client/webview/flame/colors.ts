/** The user's code is orange, and the modules of the legend have a hue each. Against a baseline, red is more. */
import type { Theme } from "../surface";
import type { Frame } from "./frames";

/** Far from orange and from each other. There is one for each module of a legend. */
const HUES = [255, 150, 305, 200, 110, 355];
/** Every frame is bright enough for dark text, but those that a search dims. */
export const INK = "#141414";

function hash(text: string): number {
  let value = 7;
  for (let at = 0; at < text.length; at++) {
    value = Math.imul(value, 31) + text.charCodeAt(at);
  }
  return (Math.imul(value, 2654435761) >>> 0) / 2 ** 32;
}

/** A place in the palette for each module. It goes by name, so that colours hold while the selection moves. */
export function paletteOf(modules: string[]): number[] {
  const free = HUES.map((_, place) => place);
  return modules.flatMap((name) => {
    const wanted = Math.floor(hash(name) * HUES.length);
    const next = free.findIndex((place) => place >= wanted);
    return free.splice(Math.max(0, next), 1);
  });
}

function shade({ isDark }: Theme, hue: number, chroma: number, darker = 0): string {
  return `oklch(${(isDark ? 0.76 : 0.87) - darker} ${chroma} ${hue})`;
}

export function ownColor(theme: Theme, variation = 0.5): string {
  return shade(theme, 50 + 20 * variation, 0.145, theme.isDark ? 0 : 0.06);
}

/** Grey without a place in the palette. */
export function moduleColor(theme: Theme, place: number | undefined, variation = 0.5): string {
  const hue = HUES[place ?? -1];
  return shade(theme, hue ?? 0, hue === undefined ? 0 : 0.07, 0.04 * variation);
}

/** `change` is a fraction of the baseline, and undefined within noise. */
export function changeColor(theme: Theme, change: number | undefined): string {
  const strength = Math.min(1, Math.abs(change ?? 0));
  return change === undefined
    ? moduleColor(theme, undefined)
    : shade(theme, change > 0 ? 25 : 250, 0.07 + 0.08 * strength, 0.02 + 0.08 * strength);
}

export function isDimmed(frame: Frame): boolean {
  return frame.isMatch === false || !frame.parent;
}

export function colorOf(frame: Frame, theme: Theme): string {
  if (isDimmed(frame)) {
    return `oklch(${theme.isDark ? 0.33 : 0.955} 0 0)`;
  }
  if (frame.change !== undefined) {
    return changeColor(theme, frame.isSignificant ? (frame.change ?? 1) : undefined);
  }
  return frame.isOwn ? ownColor(theme, hash(frame.name)) : moduleColor(theme, frame.color, hash(frame.name));
}
