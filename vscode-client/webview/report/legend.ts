/** What the flame graph's colours mean. */
import { changeColor, moduleColor, ownColor, paletteOf } from "../flame/colors";
import type { Frame } from "../flame/frames";
import type { Theme } from "../surface";
import { element } from "./elements";
import { painted } from "./painting";

function entry(text: string, colorIn: (theme: Theme) => string): HTMLElement {
  const { canvas } = painted(({ pen, theme, width, height }) => {
    pen.fillStyle = colorIn(theme);
    pen.fillRect(0, 0, width, height);
  });
  return element("span", "title", canvas, text);
}

export function legend(frames: Frame[], modules: string[]): HTMLElement {
  const places = paletteOf(modules);
  const entries =
    frames[0]?.change === undefined
      ? [
          frames.some(({ isOwn }) => isOwn) && entry("The workspace's code", ownColor),
          ...modules.map((name, at) => entry(name, (theme) => moduleColor(theme, places[at]))),
        ]
      : Object.entries({ More: 1, Less: -1, "Within noise": undefined }).map(([text, change]) =>
          entry(text, (theme) => changeColor(theme, change)),
        );
  return element("p", "colors muted", ...entries);
}
