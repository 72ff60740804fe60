/** Paints a flame graph. The user's code is warm and all other code cool; against a baseline, red is more. */
import type { ScaleLinear } from "d3-scale";
import { fillFitted, Surface, Theme } from "../canvas";
import { formatChange } from "../format";
import type { Frame } from "./frames";

export const ROW_HEIGHT = 20;

export interface Scene {
  frames: Frame[];
  x: ScaleLinear<number, number>;
  scrollTop: number;
  zoomedDepth: number;
  selected: Frame | undefined;
  /** Every frame of this function is marked. */
  markedFunction: number | null;
}

function hash(text: string): number {
  let value = 7;
  for (let at = 0; at < text.length; at++) {
    value = Math.imul(value, 31) + text.charCodeAt(at);
  }
  return (Math.imul(value, 2654435761) >>> 0) / 2 ** 32;
}

function colorOf(frame: Frame, { isDark }: Theme, hasOwnCode: boolean): string {
  const shade = (hue: number, chroma: number, shift = 0) =>
    `oklch(${isDark ? 0.44 + shift : 0.86 - shift} ${chroma} ${hue})`;
  const isInNoise = frame.change !== undefined && !frame.isSignificant;
  if (frame.isMatch) {
    return shade(325, 0.15, 0.04);
  }
  if (frame.isMatch === false || isInNoise || !frame.parent) {
    return shade(0, 0, isDark ? -0.07 : -0.04);
  }
  if (frame.change !== undefined) {
    const strength = Math.min(1, Math.abs(frame.change ?? 1));
    return shade((frame.change ?? 1) > 0 ? 25 : 250, 0.05 + 0.1 * strength, 0.08 * strength);
  }
  const [ofName, ofModule] = [
    hash(frame.name),
    frame.module < 0 ? hash(frame.name) : (frame.module * 0.618) % 1,
  ];
  if (frame.isOwn) {
    return shade(42 + 26 * ofName, isDark ? 0.135 : 0.1, (isDark ? 0.08 : 0.01) + 0.02 * ofName);
  }
  return hasOwnCode
    ? shade(220 + 60 * ofModule, 0.045, 0.04 * ofName - 0.04)
    : shade(60 + 300 * ofModule, 0.07, 0.04 * ofName - 0.02);
}

export function drawFlame({ pen, theme, width, height }: Surface, scene: Scene): void {
  const { frames, x, selected } = scene;
  const hasOwnCode = frames.some(({ isOwn }) => isOwn);
  for (const frame of frames) {
    const top = frame.depth * ROW_HEIGHT - scene.scrollTop;
    const left = Math.max(0, x(frame.start));
    const length = Math.min(width, x(frame.start + frame.total)) - left;
    if (length < 0.2 || top < -ROW_HEIGHT || top > height) {
      continue;
    }
    const drawn = length > 3 ? length - 1 : length;
    pen.globalAlpha = frame.depth < scene.zoomedDepth ? 0.55 : 1;
    pen.fillStyle = colorOf(frame, theme, hasOwnCode);
    pen.fillRect(left, top, drawn, ROW_HEIGHT - 1);
    pen.globalAlpha = 1;
    const isMarked = frame.id !== null && frame.id === scene.markedFunction;
    if (frame === selected || isMarked || (theme.isHighContrast && length > 3)) {
      const line = (pen.lineWidth = frame === selected || (isMarked && theme.isHighContrast) ? 2 : 1);
      pen.strokeStyle = theme.color(frame === selected || isMarked ? "frame-text" : "border");
      pen.strokeRect(left + line / 2, top + line / 2, Math.max(0, drawn - line), ROW_HEIGHT - 1 - line);
    }
    if (length > 24) {
      pen.fillStyle = theme.color(frame.isMatch === false && frame.parent ? "muted" : "frame-text");
      const isChanged = frame.isSignificant && frame.change !== undefined;
      const change = isChanged
        ? `${typeof frame.change === "number" ? formatChange(frame.change) : "new"} · `
        : "";
      // Neighbours often share their type or module, so that is the first thing to go.
      const fits = pen.measureText(change + frame.name).width <= length - 8;
      const staysWhole = fits || frame.module < 0 || frame.name.endsWith("!?");
      const name = staysWhole ? frame.name : frame.name.replace(/^(?:[^!( ]+!|[^.!( ]+\.)(?=.)/, "");
      fillFitted(pen, change + name, left + 4, top + ROW_HEIGHT / 2, length - 8);
    }
  }
}
