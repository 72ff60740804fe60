/** What drawing code is given. It needs no library, so that the HTML report can draw with it too. */

export interface Theme {
  isDark: boolean;
  isHighContrast: boolean;
  font: string;
  /** A variable of styles/base.css, without its dashes. */
  color: (name: string) => string;
}

export interface Size {
  width: number;
  height: number;
}

export interface Surface extends Size {
  pen: CanvasRenderingContext2D;
  theme: Theme;
}

/** Cuts the text to fit, or leaves it out. */
export function fillFitted(
  pen: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  room: number,
): void {
  let shown = text;
  let length = text.length;
  for (let width = pen.measureText(shown).width; width > room; width = pen.measureText(shown).width) {
    length = Math.min(length - 1, Math.floor((length * room) / width));
    if (length < 2) {
      return;
    }
    shown = `${text.slice(0, length)}…`;
  }
  pen.fillText(shown, x, y);
}
