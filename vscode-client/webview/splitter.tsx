/** A line that resizes the element before it, by a drag or the arrow keys. A double click undoes that. */
import { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { useKept } from "./host";
import { handleKey } from "./windowing";

const STEP = 24;

export function Splitter(props: {
  label: string;
  axis: "x" | "y";
  onResize: (pixels: number | null) => void;
}) {
  const line = useRef<HTMLDivElement>(null);
  const isAcross = props.axis === "y";
  const resize = (size: (box: DOMRect) => number) => {
    const box = line.current?.previousElementSibling?.getBoundingClientRect();
    props.onResize(box ? Math.max(STEP, size(box)) : null);
  };
  const step = (by: number) => () => resize((box) => (isAcross ? box.height : box.width) + by);
  const keys = {
    ArrowUp: step(-STEP),
    ArrowLeft: step(-STEP),
    ArrowDown: step(STEP),
    ArrowRight: step(STEP),
  };
  return (
    <div
      ref={line}
      class={`splitter ${props.axis}`}
      role="separator"
      tabIndex={0}
      aria-label={props.label}
      aria-orientation={isAcross ? "horizontal" : "vertical"}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) {
          resize((box) => (isAcross ? event.clientY - box.top : event.clientX - box.left));
        }
      }}
      onDblClick={() => props.onResize(null)}
      onKeyDown={(event) => handleKey(event, keys)}
    />
  );
}

/** Two panes, side by side or in a narrow view one above the other. `share` is the first one's at first. */
export function Split(props: {
  name: string;
  share: string;
  /** The second gets more of a narrow view's height. */
  favoursSecond?: boolean;
  children: [ComponentChildren, ComponentChildren];
}) {
  const [width, setWidth] = useKept<number | null>(`width of ${props.name}`, null);
  return (
    <div
      class={props.favoursSecond ? "split favours-second" : "split"}
      style={{ "--first": width === null ? props.share : `${width}px` }}
    >
      <div class="pane">{props.children[0]}</div>
      <Splitter label={`Width of the ${props.name}`} axis="x" onResize={setWidth} />
      <aside class="pane">{props.children[1]}</aside>
    </div>
  );
}
