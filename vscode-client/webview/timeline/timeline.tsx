/** The lanes over one time axis, with the selected range on top of them. */
import { scaleLinear } from "d3-scale";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Canvas, Surface, useSize } from "../canvas";
import { formatMoment, formatMs } from "../format";
import { Range, rangeFields, Selecting } from "../selection";
import { Point, Tooltip } from "../widgets";
import { clamp, fitted, handleKey, panned, wheeled, zoomed } from "../windowing";
import { endOpposite, useDragging } from "./dragging";
import type { Lane, TimeScale } from "./lanes";
import { LaneActions, useLanes } from "./useLanes";

export const SHORTEST_MS = 0.01;
const AXIS_PIXELS = 25;
const USUAL_MOST = "max(19vh, 104px)";
const LABEL_PIXELS = 76;
const HELP =
  "Timeline. Drag to select a range. Plus and minus zoom, the arrow keys pan, Enter selects what is in view, " +
  "Z zooms to the selection, 0 shows all and Escape clears the range.";

/** `covered` is the pixel in the middle of the range's own label, which no tick's text may run under. */
function drawAxis({ pen, theme, width, height }: Surface, x: TimeScale, covered: number | null): void {
  const ticks = x.ticks(Math.max(2, width / 100));
  const step = (ticks[1] ?? 1) - (ticks[0] ?? 0);
  for (const ms of ticks) {
    const [at, text] = [Math.round(x(ms)), formatMoment(ms, Math.abs(step))];
    pen.fillStyle = theme.color("muted");
    pen.fillRect(at, height - 6, 1, 6);
    const textEnd = at + 4 + pen.measureText(text).width;
    const isCovered =
      covered !== null && at < covered + LABEL_PIXELS / 2 && textEnd > covered - LABEL_PIXELS / 2;
    if (textEnd < width && !isCovered) {
      pen.fillText(text, at + 4, height / 2);
    }
  }
}

function LaneRow({ lane, x }: { lane: Lane; x: TimeScale }) {
  const heading = [
    <span class="title">{lane.title}</span>,
    <span class={lane.isRanked ? undefined : "muted"}>{lane.detail}</span>,
  ];
  return (
    <div
      class={lane.isDimmed ? "lane dimmed" : "lane"}
      data-lane={lane.key}
      style={{ height: `${lane.height}px` }}
    >
      {lane.choice ? (
        <button
          class="heading"
          title={lane.title}
          aria-pressed={lane.choice.isChosen}
          onClick={lane.choice.toggle}
        >
          {heading}
        </button>
      ) : (
        <div class="heading">{heading}</div>
      )}
      <div class="plot">
        <Canvas
          draw={(surface) => lane.draw(surface, x)}
          inputs={[...lane.data, ...x.domain(), ...x.range()]}
        />
      </div>
      {lane.peak && <span class="peak">peak {lane.peak}</span>}
    </div>
  );
}

interface Props extends LaneActions {
  selecting: Selecting;
  /** The stretch in view. */
  shown: Range;
  show: (range: Range) => void;
  height: number | null;
}

export function Timeline({ selecting, shown, show, height, ...actions }: Props) {
  const { range, picked, select } = selecting;
  const end = Math.max(selecting.durationMs, SHORTEST_MS);
  const [pointer, setPointer] = useState<(Point & { pixel: number; lane?: string; inLane: number }) | null>(
    null,
  );
  const axis = useRef<HTMLDivElement>(null);
  const { width } = useSize(axis);
  const x = scaleLinear(shown, [0, width]);
  const { lanes, remark } = useLanes(selecting, shown, width, actions);
  const dragging = useDragging(selecting, x, shown, show);

  const showAround = ([from, to]: Range, margin: number) => {
    const room = Math.max((to - from) * margin, SHORTEST_MS);
    show(fitted([from - room, to + room], end));
  };
  useEffect(() => {
    // A range that was picked from a list or typed may be out of view, and a pause too short to see.
    if (picked && (picked[0] < shown[0] || picked[1] > shown[1] || x(picked[1]) - x(picked[0]) < 8)) {
      showAround(picked, 6);
    } else if (range && range[0] < range[1] && (range[1] <= shown[0] || range[0] >= shown[1])) {
      showAround(range, 1);
    }
  }, [range?.[0], range?.[1], picked !== null]);

  const zoom = (factor: number) => () => {
    const middle = range ? x((range[0] + range[1]) / 2) / width : 0.5;
    show(zoomed(shown, factor, middle > 0 && middle < 1 ? middle : 0.5, end, SHORTEST_MS));
  };
  const pan = (share: number) => () => show(panned(shown, share, end));
  const zoomToRange = () => range && showAround(range, 0.05);
  const showAll = () => show([0, end]);
  const keys = {
    "+": zoom(0.5),
    "=": zoom(0.5),
    "-": zoom(2),
    ArrowLeft: pan(-0.2),
    ArrowRight: pan(0.2),
    z: zoomToRange,
    "0": showAll,
    Enter: () => select(rangeFields(shown)),
    Escape: () => select(rangeFields(null)),
  };
  const pixelOf = (event: MouseEvent) => event.clientX - (axis.current?.getBoundingClientRect().left ?? 0);
  const msPerPixel = (shown[1] - shown[0]) / width;
  const lane = lanes.find(({ key }) => key === pointer?.lane);
  const found = pointer && lane?.find(x.invert(pointer.pixel), msPerPixel, pointer.inLane);
  const isOnEnd = pointer && endOpposite(range, x, pointer.pixel) !== undefined;
  const [left = 0, right = 0] = range?.map((ms) => clamp(x(ms), -2, width + 2)) ?? [];
  const rangeBox = { left: `${left}px`, width: `${right - left}px` };
  const labelAt = right - left > LABEL_PIXELS ? (left + right) / 2 : null;
  const isZoomed = shown[1] - shown[0] < end;

  // A zoom leaves out idle threads. If the timeline shrank, the row just clicked would move from under the pointer.
  const room = useMemo(() => ({ pixels: 0 }), [selecting.filter.process]);
  room.pixels = Math.max(
    room.pixels,
    lanes.reduce((sum, each) => sum + each.height, AXIS_PIXELS),
  );
  const size =
    height === null
      ? { minHeight: `min(${room.pixels}px, var(--most))`, "--most": USUAL_MOST }
      : { height: `${height}px`, "--most": "70vh" };

  return (
    <section class="timeline" style={size}>
      <div
        class="lanes"
        tabIndex={0}
        role="group"
        aria-label={HELP}
        style={{ "--cursor": found?.onClick ? "pointer" : isOnEnd ? "ew-resize" : "crosshair" }}
        onKeyDown={(event) => event.target === event.currentTarget && handleKey(event, keys)}
        onWheel={(event) => {
          const next =
            axis.current && wheeled(event, axis.current.getBoundingClientRect(), shown, end, SHORTEST_MS);
          if (next) {
            event.preventDefault();
            event.stopPropagation();
            show(next);
          }
        }}
        onPointerDown={(event) => {
          if (pixelOf(event) >= 0 && event.button < 2) {
            event.currentTarget.setPointerCapture(event.pointerId);
            dragging.start(pixelOf(event), event.shiftKey || event.button === 1);
          }
        }}
        onPointerMove={(event) => {
          const pixel = pixelOf(event);
          // While the pointer is captured, the event's target is not what lies under it.
          const row = document
            .elementFromPoint(event.clientX, event.clientY)
            ?.closest<HTMLElement>("[data-lane]");
          const inLane = event.clientY - (row?.getBoundingClientRect().top ?? 0);
          dragging.move(pixel);
          const isInside = pixel >= 0 && pixel <= width;
          setPointer(
            isInside ? { x: event.clientX, y: event.clientY, pixel, lane: row?.dataset.lane, inLane } : null,
          );
        }}
        onPointerUp={(event) => dragging.end(pixelOf(event)) && found?.onClick?.()}
        onPointerLeave={() => setPointer(null)}
        onDblClick={(event) => pixelOf(event) >= 0 && !found?.onClick && (range ? zoomToRange : showAll)()}
      >
        <div class="lane axis">
          <div class="heading">
            <button aria-label="Zoom in" title="Zoom in (Ctrl+wheel)" onClick={zoom(0.5)}>
              +
            </button>
            <button aria-label="Zoom out" title="Zoom out" disabled={!isZoomed} onClick={zoom(2)}>
              −
            </button>
            <button title="Zoom to the selected range" disabled={!range} onClick={zoomToRange}>
              Range
            </button>
            <button title="Show the whole trace" disabled={!isZoomed} onClick={showAll}>
              All
            </button>
          </div>
          <div class="plot" ref={axis}>
            <Canvas draw={(surface) => drawAxis(surface, x, labelAt)} inputs={[...shown, width, labelAt]} />
          </div>
        </div>
        {lanes.map((each) => (
          <LaneRow key={each.key} lane={each} x={x} />
        ))}
        {remark && <p class="footer">{remark}</p>}
        <div class="overlay shade">{range && <div style={rangeBox} />}</div>
        <div class="overlay">
          {range && (
            <div class="selected" style={rangeBox}>
              {labelAt !== null && <span>↔ {formatMs(range[1] - range[0])}</span>}
            </div>
          )}
          {pointer && <div class="cursor" style={{ left: `${pointer.pixel}px` }} />}
        </div>
      </div>
      {pointer && (
        <Tooltip at={pointer}>
          <div class="muted">
            {[formatMoment(x.invert(pointer.pixel), msPerPixel), lane?.title].filter(Boolean).join(" · ")}
          </div>
          {found?.lines.map((line) => (
            <div>{line}</div>
          ))}
        </Tooltip>
      )}
    </section>
  );
}
