/** Paints a flame graph, and the small map of it. */
import { formatChange } from "../format";
import { fillFitted, Surface } from "../surface";
import { colorOf, INK, isDimmed } from "./colors";
import type { Frame } from "./frames";
import { spellingsOf } from "./overloads";

export const ROW_HEIGHT = 20;
const MAP_GREY = "#999";

export interface Scene {
  frames: Frame[];
  /** From a cost to pixels. */
  x: (value: number) => number;
  scrollTop: number;
  zoomedDepth: number;
  selected: Frame | undefined;
  /** Every frame of this function is marked. */
  markedFunction: number | null;
}

function labelOf(frame: Frame, fits: (text: string) => boolean): string {
  const isChanged = frame.isSignificant && frame.change !== undefined;
  const change = isChanged ? `${typeof frame.change === "number" ? formatChange(frame.change) : "new"} · ` : "";
  if (fits(change + frame.name) || frame.module < 0) {
    return change + frame.name;
  }
  const spellings = frame.overload ? [...spellingsOf(frame.overload)] : [];
  return change + (spellings.find((each) => fits(change + each)) ?? spellings[1] ?? frame.briefName);
}

export function drawFlame({ pen, theme, width, height }: Surface, scene: Scene): void {
  const { frames, x, selected } = scene;
  for (const frame of frames) {
    const top = frame.depth * ROW_HEIGHT - scene.scrollTop;
    const left = Math.max(0, x(frame.start));
    const length = Math.min(width, x(frame.start + frame.total)) - left;
    if (length < (frame.isMatch ? 0 : 0.2) || top < -ROW_HEIGHT || top > height) {
      continue;
    }
    const drawn = length > 3 ? length - 1 : Math.max(length, frame.isMatch ? 1 : 0);
    const outline = (color: string, line: number, inset = 0) => {
      const edge = inset + line / 2;
      Object.assign(pen, { strokeStyle: color, lineWidth: line });
      pen.strokeRect(left + edge, top + edge, Math.max(0, drawn - 2 * edge), ROW_HEIGHT - 1 - 2 * edge);
    };
    pen.globalAlpha = frame.depth < scene.zoomedDepth ? 0.7 : 1;
    pen.fillStyle = colorOf(frame, theme);
    pen.fillRect(left, top, drawn, ROW_HEIGHT - 1);
    pen.globalAlpha = 1;
    if (frame === selected || (frame.id !== null && frame.id === scene.markedFunction)) {
      const line = frame === selected ? 2 : 1;
      // On a bright frame, a white line shows only with a dark one inside it.
      outline(theme.isDark ? INK : "#fff", 1, line);
      outline(theme.color("frame-text"), line);
    } else if (theme.isHighContrast && length > 3) {
      outline(theme.color("border"), 1);
    }
    if (length > 24) {
      const room = length - 9;
      pen.fillStyle = isDimmed(frame) ? theme.color(frame.parent ? "muted" : "frame-text") : INK;
      const label = labelOf(frame, (text) => pen.measureText(text).width <= room);
      fillFitted(pen, label, left + 5, top + ROW_HEIGHT / 2, room);
    }
  }
}

/** All `rows` at once. Modules are grey, since the legend is that of the part in view. */
export function drawMap({ pen, theme, width, height }: Surface, frames: Frame[], rows: number): void {
  const [scale, rowHeight] = [width / (frames[0]?.total ?? 1), height / rows];
  const fill = (frame: Frame, least: number) => {
    const isGrey = isDimmed(frame) || (!frame.isOwn && frame.change === undefined);
    const color = isGrey ? MAP_GREY : colorOf(frame, theme);
    pen.fillStyle = frame.isMatch ? theme.color("accent") : color;
    const [length, depth] = [Math.max(least, frame.total * scale - 0.5), Math.max(least, rowHeight)];
    pen.fillRect(frame.start * scale, frame.depth * rowHeight, length, depth);
  };
  frames.forEach((frame) => fill(frame, 0.3));
  frames.filter(({ isMatch }) => isMatch).forEach((frame) => fill(frame, 2));
}
