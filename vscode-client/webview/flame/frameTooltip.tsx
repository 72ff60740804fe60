/** A frame's name and cost. It lies above the frame, since one reads on downwards, and never over the table. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { useQuery } from "../host";
import type { Point } from "../widgets";
import { clamp } from "../windowing";
import { figuresOf, Frame } from "./frames";

const MOST_PIXELS = 460;

interface Props {
  frame: Frame;
  unit: string | null;
  asked: object;
  above: Point;
  within: DOMRect;
}

export function FrameTooltip({ frame, unit, asked, above, within }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const answer = useQuery("stackContext", { ...asked, function: frame.id });
  const context = answer.isBusy ? undefined : answer.data;
  useLayoutEffect(() => {
    if (box.current) {
      const { offsetWidth, offsetHeight, style } = box.current;
      style.left = `${clamp(above.x - 16, within.left, Math.max(within.left, within.right - offsetWidth))}px`;
      style.top = `${Math.max(0, above.y - offsetHeight - 2)}px`;
    }
  });
  const remarks = [context?.function.module, context?.noSource && "no source"].filter(Boolean);
  return (
    <div
      class="tooltip of-frame"
      role="tooltip"
      ref={box}
      style={{ maxWidth: `${Math.min(MOST_PIXELS, within.width)}px` }}
    >
      <div class="name">{frame.name}</div>
      {figuresOf(frame, unit)}
      <span class="muted">{remarks.map((remark) => ` · ${String(remark)}`)}</span>
    </div>
  );
}
