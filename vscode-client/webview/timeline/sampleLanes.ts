/** The lanes of the selected metric: all of it, then each process with its threads. */
import { formatMs, formatValue } from "../format";
import type { ProcessTrack, ThreadStates, ThreadTrack, Track, Tracks } from "../../src/server/protocol";
import type { Selecting } from "../selection";
import { bucketAt, drawBars, Lane, peakOf } from "./lanes";

const STRIP_HEIGHT = 8;

function sampleLane(tracks: Tracks, track: Track, peak: number, occupied: string | undefined) {
  // Samples may be logged in bursts, but no thread uses more than one core.
  const most = "tid" in track ? 1 : tracks.threadCount;
  const worded = (value: number) =>
    occupied
      ? `${Math.min(value / tracks.bucketMs, most).toFixed(2)} ${occupied}`
      : `${formatValue(value, tracks.unit)} in ${formatMs(tracks.bucketMs)}`;
  const lane: Omit<Lane, "key" | "title" | "height"> = {
    detail: track.label,
    data: [track],
    peak: track === tracks.all && peak > 0 ? worded(peak) : undefined,
    draw: (surface, x) => drawBars(surface, x, tracks, [{ color: "samples", values: track.values }], peak),
    find: (ms) => {
      const value = track.values[bucketAt(tracks, ms)];
      return value === undefined ? null : { lines: [worded(value)] };
    },
  };
  return lane;
}

/** Adds a strip under the samples, in which each bucket is split by the thread's state. */
function withStates(
  lane: ReturnType<typeof sampleLane>,
  { pid, tid }: ThreadTrack,
  states: ThreadStates | undefined,
): typeof lane {
  const track = states?.threads?.find((thread) => thread.pid === pid && thread.tid === tid)?.track;
  if (!states || !track) {
    return lane;
  }
  const buckets = { startMs: states.startMs, bucketMs: states.bucketMs ?? 0 };
  const series = [
    { color: "working", name: "running", values: track.runningMs },
    { color: "stolen", name: "ready", values: track.readyMs },
    { color: "waiting", name: "blocked", values: track.blockedMs },
  ];
  return {
    ...lane,
    data: [...lane.data, track],
    draw: (surface, x) => {
      const above = surface.height - STRIP_HEIGHT;
      lane.draw({ ...surface, height: above + 1 }, x);
      surface.pen.translate(0, above);
      drawBars({ ...surface, height: STRIP_HEIGHT }, x, buckets, series, buckets.bucketMs);
    },
    find: (ms, msPerPixel, y) => {
      const times = series.map(
        ({ name, values }) => `${name} ${formatMs(values[bucketAt(buckets, ms)] ?? 0)}`,
      );
      return { lines: [...(lane.find(ms, msPerPixel, y)?.lines ?? []), times.join(" · ")] };
    },
  };
}

function metricOf({ trace, filter }: Selecting) {
  return trace.metrics.find(({ id }) => id === filter.metric) ?? trace.metrics[0];
}

/** What a metric's time per time counts, if anything. */
function occupiedBy(selecting: Selecting, { unit }: Tracks): string | undefined {
  return unit === "ms" ? { cpu: "cores", wall: "threads" }[metricOf(selecting)?.id ?? ""] : undefined;
}

export function totalLane(tracks: Tracks, selecting: Selecting): Lane[] {
  const [{ all }, metric] = [tracks, metricOf(selecting)];
  if (!all || !metric) {
    return [];
  }
  const lane = sampleLane(tracks, all, peakOf([all.values]), occupiedBy(selecting, tracks));
  return [{ ...lane, key: "all", title: metric.label, height: 34 }];
}

/** `order` remembers where each lane first stood, so that lanes keep their places during a zoom. */
export function threadLanes(
  tracks: Tracks,
  selecting: Selecting,
  states: ThreadStates | undefined,
  order: Map<string, number>,
): Lane[] {
  const { filter, select, trace } = selecting;
  const occupied = occupiedBy(selecting, tracks);
  const hasProcesses = trace.processes.length > 1;
  const keyOf = ({ pid, tid }: ProcessTrack & { tid?: number | null }) => `${String(pid)} ${String(tid)}`;
  const inOrder = <T extends ProcessTrack>(list: T[]) => {
    list.forEach((track) => order.set(keyOf(track), order.get(keyOf(track)) ?? order.size));
    return [...list].sort((a, b) => (order.get(keyOf(a)) ?? 0) - (order.get(keyOf(b)) ?? 0));
  };
  const peak = (list: Track[]) => Math.max(...list.map(({ values }) => peakOf([values])));
  const [processPeak, threadPeak] = [
    peak(tracks.processes),
    occupied ? tracks.bucketMs : peak(tracks.threads),
  ];

  const threadLane = (track: ThreadTrack): Lane => {
    const { pid, tid, name } = track;
    const isChosen = tid !== null && filter.thread === tid;
    const toggle = () =>
      select(isChosen ? { thread: null } : { thread: tid, ...(hasProcesses && { process: pid }) });
    return {
      ...withStates(sampleLane(tracks, track, threadPeak, occupied), track, states),
      key: keyOf(track),
      title: tid === null ? (name ?? "Thread") : name ? `${name} (${tid})` : `Thread ${tid}`,
      height: states?.threads ? 24 : 20,
      isDimmed: !isChosen && typeof filter.thread === "number",
      choice: tid === null ? undefined : { isChosen, toggle },
    };
  };
  const processLane = (track: ProcessTrack): Lane => {
    const { pid, name } = track;
    const isChosen = pid !== null && String(filter.process) === String(pid);
    return {
      ...sampleLane(tracks, track, processPeak, occupied),
      key: keyOf(track),
      title: `${name ?? "Process"}${pid === null ? "" : ` (${pid})`}`,
      height: 20,
      isRanked: true,
      choice:
        pid === null
          ? undefined
          : { isChosen, toggle: () => select({ process: isChosen ? null : pid, thread: null, request: null }) },
    };
  };
  return tracks.processCount > 1
    ? inOrder(tracks.processes).map(processLane)
    : inOrder(tracks.threads).map(threadLane);
}
