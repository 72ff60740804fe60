/** A canvas that fills its box, is sharp on any screen and takes its colours from the editor's theme. */
import { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Size, Surface, Theme } from "./surface";

export * from "./surface";

function readTheme(): Theme {
  const { classList } = document.body;
  const style = getComputedStyle(document.body);
  const colors = new Map<string, string>();
  return {
    isDark: !classList.contains("vscode-light") && !classList.contains("vscode-high-contrast-light"),
    isHighContrast:
      classList.contains("vscode-high-contrast") || classList.contains("vscode-high-contrast-light"),
    font: `11.5px ${style.fontFamily}`,
    color: (name) =>
      colors.get(name) ?? colors.set(name, style.getPropertyValue(`--${name}`)).get(name) ?? "",
  };
}

export function useTheme(): Theme {
  const [theme, setTheme] = useState(readTheme);
  useEffect(() => {
    const observer = new MutationObserver(() => setTheme(readTheme()));
    observer.observe(document.documentElement, { attributeFilter: ["style"] });
    observer.observe(document.body, { attributeFilter: ["class"] });
    return () => observer.disconnect();
  }, []);
  return theme;
}

export function useSize(element: RefObject<HTMLElement | null>): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      // A hidden tab has no size, and keeps what it drew.
      if (entry?.contentRect.width) {
        setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
      }
    });
    if (element.current) {
      observer.observe(element.current);
    }
    return () => observer.disconnect();
  }, []);
  return size;
}

/** Draws again when one of `inputs` changes. */
export function Canvas({ draw, inputs }: { draw: (surface: Surface) => void; inputs: unknown[] }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [size, theme] = [useSize(canvas), useTheme()];
  useLayoutEffect(() => {
    const pen = canvas.current?.getContext("2d");
    if (pen && size.width) {
      pen.canvas.width = Math.round(size.width * devicePixelRatio);
      pen.canvas.height = Math.round(size.height * devicePixelRatio);
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.font = theme.font;
      pen.textBaseline = "middle";
      draw({ pen, theme, ...size });
    }
  }, [size, theme, devicePixelRatio, ...inputs]);
  return <canvas ref={canvas} />;
}
