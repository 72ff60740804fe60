/** The whole graph in small, with the part in view framed. A drag moves that part, or outside it picks another. */
import { useRef } from "preact/hooks";
import { Canvas } from "../canvas";
import type { Range } from "../selection";
import { clamp, fitted } from "../windowing";
import { drawMap } from "./drawing";
import type { Frame } from "./frames";
import { NARROWEST } from "./look";

const LEAST_DRAG_PIXELS = 4;
const LEAST_ROWS = 10;
/** One thin, deep stack would flatten all the others, so only frames of this share give the map its depth. */
const LEAST_SHARE = 0.005;

interface Props {
  frames: Frame[];
  /** As shares of the whole width. */
  across: Range;
  /** In rows. */
  down: Range;
  onAcross: (across: Range) => void;
  /** Takes the row to put in the middle. */
  onDown: (row: number) => void;
}

export function Minimap({ frames, across, down, onAcross, onDown }: Props) {
  const drag = useRef<{ from: number; held: Range; isInside: boolean } | null>(null);
  const least = (frames[0]?.total ?? 0) * LEAST_SHARE;
  const rows = Math.max(
    LEAST_ROWS,
    (frames.filter(({ total, isMatch }) => total >= least || isMatch).at(-1)?.depth ?? 0) + 1,
  );
  const placeOf = (event: PointerEvent) => {
    const { left, top, width, height } = (event.currentTarget as Element).getBoundingClientRect();
    return {
      at: clamp((event.clientX - left) / width, 0, 1),
      row: ((event.clientY - top) / height) * rows,
      width,
    };
  };
  const follow = (event: PointerEvent, isRelease: boolean) => {
    if (!drag.current) {
      return;
    }
    const [{ from, held, isInside }, { at, row, width }] = [drag.current, placeOf(event)];
    const isClick = Math.abs(at - from) * width < LEAST_DRAG_PIXELS;
    if (isInside) {
      onAcross(fitted([held[0] + at - from, held[1] + at - from], 1));
    } else if (!isClick) {
      const start = Math.min(from, at);
      onAcross(fitted([start, Math.max(from, at, start + NARROWEST)], 1));
    } else if (isRelease) {
      const half = (held[1] - held[0]) / 2;
      onAcross(fitted([at - half, at + half], 1));
    }
    if (isInside || isClick) {
      onDown(row);
    }
  };
  const percent = (share: number) => `${100 * clamp(share, 0, 1)}%`;
  return (
    <div
      class="minimap"
      role="img"
      aria-label="Map of the whole graph"
      title="Drag to choose a part, or to move it. Double-click for the whole."
      onPointerDown={(event) => {
        const { at } = placeOf(event);
        const isInside = across[1] - across[0] < 0.999 && across[0] <= at && at <= across[1];
        drag.current = event.button === 0 ? { from: at, held: across, isInside } : null;
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) => follow(event, false)}
      onPointerUp={(event) => follow(event, true)}
      onLostPointerCapture={() => (drag.current = null)}
      onDblClick={() => onAcross([0, 1])}
    >
      <Canvas draw={(surface) => drawMap(surface, frames, rows)} inputs={[frames]} />
      <div
        class="in-view"
        style={{
          left: percent(across[0]),
          right: percent(1 - across[1]),
          top: percent(Math.min(down[0], rows - 1) / rows),
          bottom: percent(1 - down[1] / rows),
        }}
      />
    </div>
  );
}
