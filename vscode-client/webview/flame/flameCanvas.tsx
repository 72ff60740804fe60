/** The flame graph itself: its pointer and keyboard. Only the rows in view are drawn. */
import { scaleLinear } from "d3-scale";
import { useEffect, useRef, useState } from "preact/hooks";
import { Canvas, useSize } from "../canvas";
import type { Range } from "../selection";
import type { Point } from "../widgets";
import { clamp, handleKey, panned, wheeled, zoomed } from "../windowing";
import { drawFlame, ROW_HEIGHT } from "./drawing";
import { handleFrameKey, KEYS_HELP } from "./frameKeys";
import { deepestOn, Frame, frameOn, pathOf } from "./frames";
import { FrameTooltip } from "./frameTooltip";
import { FrameActions, Looking, NARROWEST } from "./look";
import { Minimap } from "./minimap";
import type { Graph } from "./useGraph";

interface Props {
  whole: Graph;
  shown: Graph;
  looking: Looking;
  /** For `hotlens/stackContext`. */
  asked: object;
  actions: FrameActions;
}

export function FlameCanvas({ whole, shown, looking, asked, actions }: Props) {
  const [{ frames, root }, { look, part, setPart }] = [shown, looking];
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const [pointer, setPointer] = useState<Point | null>(null);

  const top = deepestOn(root, look.zoom);
  const x = scaleLinear(
    part.map((share) => top.start + share * top.total),
    [0, width],
  );
  const selected = frameOn(root, look.frame);
  const box = () => scroller.current?.getBoundingClientRect() ?? new DOMRect();
  const rowTop = (frame: Frame) => box().top + frame.depth * ROW_HEIGHT - scrollTop;

  const frameAt = (point: Point) => {
    const { left, top: upper } = box();
    const [depth, value] = [Math.floor((point.y - upper + scrollTop) / ROW_HEIGHT), x.invert(point.x - left)];
    return frames.find((each) => each.depth === depth && each.start <= value && value < each.start + each.total);
  };
  const scrollTo = (pixels: number) => scroller.current?.scrollTo({ top: pixels });
  useEffect(() => {
    if (top.parent || part[1] - part[0] === 1) {
      scrollTo((top.depth - 3) * ROW_HEIGHT);
    }
  }, [top.depth]);
  // A frame in view stays where it is, or the second half of a double click would hit another.
  useEffect(() => {
    const [upper, now] = [(selected?.depth ?? 0) * ROW_HEIGHT, scroller.current?.scrollTop ?? 0];
    if (selected && height && (upper + ROW_HEIGHT <= now || upper >= now + height)) {
      scrollTo(upper - height / 2);
    }
  }, [selected && String(look.frame), height]);

  // The frame under a pointer that has not moved is another once the view has.
  useEffect(() => setPointer(null), [width, height]);

  const go = (next: (from: Frame) => Frame | undefined) => () => {
    const frame = selected ? next(selected) : (top.children[0] ?? top);
    if (frame) {
      actions.select(frame);
      scrollTo(
        Math.max((frame.depth + 2) * ROW_HEIGHT - height, Math.min((frame.depth - 1) * ROW_HEIGHT, scrollTop)),
      );
    }
  };
  const isInView = (frame: Frame) => x(frame.start) < width - 0.01 && x(frame.start + frame.total) > 0.01;
  const beside = (side: number) => (from: Frame) =>
    frames
      .filter((each) => each.depth === from.depth && (each.start - from.start) * side > 0 && isInView(each))
      .sort((a, b) => (a.start - b.start) * side)[0];
  const magnify = (factor: number) => () => {
    const anchor = selected ? clamp(x(selected.start + selected.total / 2) / width, 0, 1) : 0.5;
    setPart(zoomed(part, factor, anchor, 1, NARROWEST));
  };
  const keys = {
    ArrowUp: go((from) => from.parent),
    ArrowDown: go((from) => from.children.find(isInView)),
    ArrowLeft: go(beside(-1)),
    ArrowRight: go(beside(1)),
    "+": magnify(0.5),
    "=": magnify(0.5),
    "-": magnify(2),
    a: () => setPart(panned(part, -0.25, 1)),
    d: () => setPart(panned(part, 0.25, 1)),
  };
  const below = (frame: Frame) => ({
    x: box().left + clamp(x(frame.start), 0, width),
    y: rowTop(frame) + ROW_HEIGHT,
  });

  // A zoomed graph lacks what lies beside its path, so only the whole one knows where that is.
  const offset = deepestOn(whole.root, look.zoom).start;
  const across = part.map((share) => (offset + share * top.total) / whole.root.total) as Range;
  const hovered = pointer ? frameAt(pointer) : undefined;
  const scene = { frames, x, scrollTop, zoomedDepth: top.depth, selected, markedFunction: look.chosen };
  const rows = (frames.at(-1)?.depth ?? 0) + 2;
  return (
    <>
      <Minimap
        frames={whole.frames}
        across={across}
        down={[scrollTop / ROW_HEIGHT, (scrollTop + height) / ROW_HEIGHT]}
        onAcross={(next) => looking.change({ zoom: [] }, next)}
        onDown={(row) => scrollTo(row * ROW_HEIGHT - height / 2)}
      />
      <div
        class="flame stacks"
        ref={scroller}
        tabIndex={0}
        role="application"
        aria-label={`Flame graph. The arrow keys move between frames. ${KEYS_HELP}`}
        style={{ cursor: hovered ? "pointer" : "default" }}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
        onKeyDown={(event) => {
          setPointer(null);
          handleKey(event, keys);
          handleFrameKey(event, selected, actions, below);
        }}
        onPointerMove={setPointer}
        onPointerLeave={() => setPointer(null)}
        onWheel={(event) => {
          const next = wheeled(event, box(), part, 1, NARROWEST);
          if (next) {
            event.preventDefault();
            event.stopPropagation();
            setPart(next);
          }
        }}
        onClick={(event) => {
          const frame = frameAt(event);
          if (frame && event.detail < 2) {
            actions.select(frame);
            if (frame.id !== null && (event.ctrlKey || event.metaKey)) {
              actions.open(frame.id);
            }
          }
        }}
        onContextMenu={(event) => {
          const frame = frameAt(event);
          event.preventDefault();
          setPointer(null);
          if (frame) {
            actions.offerMenu(frame, event);
          }
        }}
        onDblClick={(event) => actions.zoom(pathOf(frameAt(event) ?? root))}
      >
        <div style={{ height: `${Math.max(height, rows * ROW_HEIGHT)}px` }}>
          <div class="viewport" style={{ height: `${height}px` }}>
            <Canvas
              draw={(surface) => drawFlame(surface, scene)}
              inputs={[frames, ...x.domain(), width, scrollTop, top, selected, look.chosen]}
            />
          </div>
        </div>
        <div class="unseen" aria-live="polite">
          {selected && `${selected.name}, ${selected.share}`}
        </div>
      </div>
      {pointer && hovered?.parent && (
        <FrameTooltip
          frame={hovered}
          unit={shown.reply.unit}
          asked={asked}
          above={{ x: pointer.x, y: rowTop(hovered) }}
          within={box()}
        />
      )}
    </>
  );
}
