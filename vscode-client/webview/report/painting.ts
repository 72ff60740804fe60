/** Canvases that the trace view's drawing code can paint on, outside the editor. */
import type { Surface, Theme } from "../surface";
import type { TimeScale } from "../timeline/lanes";

const dark = matchMedia("(prefers-color-scheme: dark)");
const painters = new WeakMap<Element, () => void>();
const resizing = new ResizeObserver((entries) => entries.forEach(({ target }) => painters.get(target)?.()));

/** The trace view's colours go by the class that VS Code gives the body. */
export function followColorScheme(): void {
  const follow = () => {
    document.body.className = dark.matches ? "vscode-dark" : "vscode-light";
    document.querySelectorAll("canvas").forEach((canvas) => painters.get(canvas)?.());
  };
  dark.addEventListener("change", follow);
  follow();
}

function readTheme(): Theme {
  const style = getComputedStyle(document.body);
  return {
    isDark: dark.matches,
    isHighContrast: false,
    font: `11.5px ${style.fontFamily}`,
    color: (name) => style.getPropertyValue(`--${name}`),
  };
}

/** It is painted when its size or the colour scheme changes, and by `paint`. */
export function painted(draw: (surface: Surface) => void): { canvas: HTMLCanvasElement; paint: () => void } {
  const canvas = document.createElement("canvas");
  const paint = () => {
    const [pen, theme] = [canvas.getContext("2d"), readTheme()];
    const { width, height } = canvas.getBoundingClientRect();
    if (pen && width) {
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.font = theme.font;
      pen.textBaseline = "middle";
      draw({ pen, theme, width, height });
    }
  };
  painters.set(canvas, paint);
  resizing.observe(canvas);
  return { canvas, paint };
}

/** From values to pixels. */
export function scale(from: number, to: number, width: number): TimeScale {
  return ((value: number) => ((value - from) / (to - from || 1)) * width) as TimeScale;
}
