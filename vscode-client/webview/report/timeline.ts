/** The trace view's lanes over a fixed axis, with the range of a finding marked. */
import type { Surface } from "../surface";
import { formatMoment } from "../format";
import type { Range, Selecting } from "../selection";
import { ioLanes } from "../timeline/activityLanes";
import { heapLanes, pauseLane } from "../timeline/gcLanes";
import type { Lane } from "../timeline/lanes";
import { threadLanes, totalLane } from "../timeline/sampleLanes";
import { blockLane, poolLanes } from "../timeline/waitLanes";
import type { Evidence, SharedTimeline } from "./contents.generated";
import { element, hideTooltip, showTooltip } from "./elements";
import { painted, scale } from "./painting";

const TICK_PIXELS = 100;

function lanesOf({ tracks, heap, io, blocks, blockCount }: SharedTimeline, { graph, metric }: Evidence): Lane[] {
  // Nothing can be selected here, and the lanes read no more of a selection than this.
  const trace = { metrics: [{ id: graph.metric, label: metric }], processes: tracks.processes };
  const selecting = { trace, filter: {} } as unknown as Selecting;
  const ignore = () => undefined;
  return [
    ...totalLane(tracks, selecting),
    ...(blockCount ? [blockLane(blocks, blockCount, ignore)] : []),
    ...poolLanes(tracks, ignore),
    ...(tracks.gc ? [pauseLane(tracks.gc, ignore)] : []),
    ...(heap ? heapLanes(heap) : []),
    ...ioLanes(io),
    ...threadLanes(tracks, selecting, undefined, new Map()),
  ];
}

function axis(fromMs: number, toMs: number): Lane {
  const draw: Lane["draw"] = ({ pen, theme, width, height }, x) => {
    const least = ((toMs - fromMs) * TICK_PIXELS) / width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((each) => each * power >= least) ?? 10);
    pen.fillStyle = theme.color("muted");
    for (let tick = Math.ceil(fromMs / step); tick * step <= toMs; tick++) {
      const [at, text] = [Math.round(x(tick * step)), formatMoment(Math.abs(tick * step), step)];
      pen.fillRect(at, height - 6, 1, 6);
      if (at + 4 + pen.measureText(text).width < width) {
        pen.fillText(text, at + 4, height / 2);
      }
    }
  };
  return { key: "axis", title: "", height: 22, data: [], draw, find: () => null };
}

function markRange({ pen, theme, width, height }: Surface, left: number, right: number): void {
  pen.globalAlpha = 0.55;
  pen.fillStyle = theme.color("background");
  pen.fillRect(0, 0, left, height);
  pen.fillRect(right, 0, width - right, height);
  pen.globalAlpha = 1;
  pen.fillStyle = theme.color("accent");
  [left - 1, right].forEach((edge) => pen.fillRect(edge, 0, 1, height));
}

/** The pause of a finding's GC, or else the evidence's own range. */
function rangeOf({ timeline, fromMs, toMs }: Evidence, gc: number | null): Range | null {
  const pauses = timeline?.tracks.gc;
  const row = gc === null ? -1 : (pauses?.number.indexOf(gc) ?? -1);
  const [startMs, pauseMs = 0] = [pauses?.startMs[row], pauses?.pauseMs[row]];
  if (startMs !== undefined) {
    return [startMs, startMs + pauseMs];
  }
  return fromMs === null || toMs === null ? null : [fromMs, toMs];
}

export function timelineView(evidence: Evidence, gc: number | null): HTMLElement | null {
  const [{ timeline }, range] = [evidence, rangeOf(evidence, gc)];
  const lanes = timeline ? lanesOf(timeline, evidence) : [];
  if (!timeline || !lanes.length || timeline.endMs <= timeline.tracks.startMs) {
    return null;
  }
  const { tracks, endMs } = timeline;
  const row = (lane: Lane) => {
    const { canvas } = painted((surface) => {
      const x = scale(tracks.startMs, endMs, surface.width);
      lane.draw(surface, x);
      if (range) {
        markRange(surface, x(range[0]), x(range[1]));
      }
    });
    canvas.addEventListener("pointerleave", hideTooltip);
    canvas.addEventListener("pointermove", (event) => {
      const msPerPixel = (endMs - tracks.startMs) / canvas.clientWidth;
      const ms = tracks.startMs + event.offsetX * msPerPixel;
      const lines = lane.find(ms, msPerPixel, event.offsetY)?.lines ?? [];
      const where = [formatMoment(ms, msPerPixel), lane.title].filter(Boolean).join(" · ");
      showTooltip(event, element("div", "muted", where), ...lines.map((line) => element("div", "", line)));
    });
    const heading = element("div", "", element("span", "title", lane.title), element("span", "muted", lane.detail));
    const made = element("div", "track", heading, canvas, lane.peak && element("span", "muted", `peak ${lane.peak}`));
    made.style.height = `${lane.height}px`;
    return made;
  };
  const [listed, count, kind] =
    tracks.processCount > 1
      ? [tracks.processes.length, tracks.processCount, "processes"]
      : [tracks.threads.length, tracks.threadCount, "threads"];
  const cut = count > listed && element("p", "footer", `The ${listed} busiest of ${count} ${kind}.`);
  return element("div", "tracks", ...[axis(tracks.startMs, endMs), ...lanes].map(row), cut);
}
