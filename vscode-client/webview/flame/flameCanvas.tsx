/** The flame graph itself: its pointer and keyboard. Only the rows in view are drawn. */
import { scaleLinear } from "d3-scale";
import { useEffect, useRef, useState } from "preact/hooks";
import { Canvas, useSize } from "../canvas";
import type { Range } from "../selection";
import type { Point } from "../widgets";
import { clamp, handleKey, wheeled, zoomed } from "../windowing";
import { drawFlame, ROW_HEIGHT } from "./drawing";
import { deepestOn, Frame, pathOf } from "./frames";
import { FrameTooltip } from "./frameTooltip";

/** Opening the source moves the view, so it waits until the click cannot be half of a double click. */
const DOUBLE_CLICK_MS = 300;
const NARROWEST = 0.001;
const HELP =
  "Flame graph. The arrow keys move between frames. Enter opens the source, Z zooms, Escape zooms out, " +
  "F focuses and X folds.";

export interface FrameActions {
  select: (frame: Frame) => void;
  zoom: (path: number[]) => void;
  open: (id: number) => void;
  focus: (id: number, name: string) => void;
  fold: (id: number, name: string) => void;
}

interface Props {
  frames: Frame[];
  root: Frame;
  zoomPath: number[];
  selectedPath: number[] | null;
  markedFunction: number | null;
  /** The part of the zoomed frame that is in view, from 0 to 1. */
  part: Range;
  setPart: (part: Range) => void;
  asked: { inverted: boolean };
  actions: FrameActions;
}

export function FlameCanvas({ frames, root, zoomPath, selectedPath, part, actions, ...props }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const clickTimer = useRef<number | undefined>(undefined);
  const { width, height } = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const [pointer, setPointer] = useState<Point | null>(null);
  const [usesKeys, setUsesKeys] = useState(false);

  const top = deepestOn(root, zoomPath);
  const x = scaleLinear(
    part.map((share) => top.start + share * top.total),
    [0, width],
  );
  const nearest = selectedPath ? deepestOn(root, selectedPath) : undefined;
  const selected = nearest?.depth === selectedPath?.length ? nearest : undefined;
  const box = scroller.current?.getBoundingClientRect() ?? new DOMRect();

  const frameAt = (point: Point) => {
    const [depth, value] = [
      Math.floor((point.y - box.top + scrollTop) / ROW_HEIGHT),
      x.invert(point.x - box.left),
    ];
    return frames.find(
      (each) => each.depth === depth && each.start <= value && value < each.start + each.total,
    );
  };
  const scrollTo = (depth: number) => {
    const [above, below] = [(depth - 1) * ROW_HEIGHT, (depth + 2) * ROW_HEIGHT - height];
    scroller.current?.scrollTo({ top: Math.max(below, Math.min(above, scrollTop)) });
  };
  useEffect(() => scroller.current?.scrollTo({ top: (top.depth - 3) * ROW_HEIGHT }), [top.depth]);

  // The frame under a pointer that has not moved is another once the view has.
  useEffect(() => setPointer(null), [width, height]);

  const go = (next: (from: Frame) => Frame | undefined) => () => {
    const frame = selected ? next(selected) : (top.children[0] ?? top);
    setUsesKeys(true);
    if (frame) {
      actions.select(frame);
      scrollTo(frame.depth);
    }
  };
  const beside = (side: number) => (from: Frame) =>
    frames
      .filter((each) => each.depth === from.depth && (each.start - from.start) * side > 0)
      .filter((each) => x(each.start) < width && x(each.start + each.total) > 0)
      .sort((a, b) => (a.start - b.start) * side)[0];
  const onSelected = (action: (id: number, name: string) => void) => () => {
    if (selected && selected.id !== null) {
      action(selected.id, selected.name);
    }
  };
  const magnify = (factor: number) => () => {
    const anchor = selected ? clamp(x(selected.start + selected.total / 2) / width, 0, 1) : 0.5;
    props.setPart(zoomed(part, factor, anchor, 1, NARROWEST));
  };
  const keys = {
    ArrowUp: go((from) => from.parent),
    ArrowDown: go((from) =>
      from.depth < top.depth ? deepestOn(root, zoomPath.slice(0, from.depth + 1)) : from.children[0],
    ),
    ArrowLeft: go(beside(-1)),
    ArrowRight: go(beside(1)),
    Enter: onSelected(actions.open),
    z: () => selected && actions.zoom(pathOf(selected)),
    Escape: () => {
      setUsesKeys(false);
      actions.zoom([]);
    },
    f: onSelected(actions.focus),
    x: onSelected(actions.fold),
    "+": magnify(0.5),
    "=": magnify(0.5),
    "-": magnify(2),
  };

  const hovered = pointer ? frameAt(pointer) : undefined;
  const described = usesKeys ? selected : hovered;
  const below = (frame: Frame) => ({
    x: box.left + Math.max(0, x(frame.start)) + 40,
    y: box.top + (frame.depth + 0.6) * ROW_HEIGHT - scrollTop,
  });
  const scene = {
    frames,
    x,
    scrollTop,
    zoomedDepth: top.depth,
    selected,
    markedFunction: props.markedFunction,
  };
  const rows = (frames.at(-1)?.depth ?? 0) + 2;
  return (
    <div
      class="flame"
      ref={scroller}
      tabIndex={0}
      role="application"
      aria-label={HELP}
      style={{ cursor: hovered ? "pointer" : "default" }}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      onKeyDown={(event) => handleKey(event, keys)}
      onBlur={() => setUsesKeys(false)}
      onPointerMove={(event) => {
        setUsesKeys(false);
        setPointer(event);
      }}
      onPointerLeave={() => setPointer(null)}
      onWheel={(event) => {
        const next = wheeled(event, box, part, 1, NARROWEST);
        if (next) {
          event.preventDefault();
          event.stopPropagation();
          props.setPart(next);
        }
      }}
      onClick={(event) => {
        const frame = frameAt(event);
        clearTimeout(clickTimer.current);
        if (frame && event.detail < 2) {
          const { id } = frame;
          actions.select(frame);
          clickTimer.current =
            id === null ? undefined : window.setTimeout(() => actions.open(id), DOUBLE_CLICK_MS);
        }
      }}
      onContextMenu={(event) => {
        const frame = frameAt(event);
        event.preventDefault();
        if (frame) {
          actions.select(frame);
        }
      }}
      onDblClick={(event) => actions.zoom(pathOf(frameAt(event) ?? root))}
    >
      <div style={{ height: `${Math.max(height, rows * ROW_HEIGHT)}px` }}>
        <div class="viewport" style={{ height: `${height}px` }}>
          <Canvas
            draw={(surface) => drawFlame(surface, scene)}
            inputs={[frames, ...x.domain(), width, scrollTop, top, selected, props.markedFunction]}
          />
        </div>
      </div>
      <div class="unseen" aria-live="polite">
        {selected?.name}
      </div>
      {described && (
        <FrameTooltip
          frame={described}
          at={usesKeys || !pointer ? below(described) : pointer}
          asked={props.asked}
        />
      )}
    </div>
  );
}
