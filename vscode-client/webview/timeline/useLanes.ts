/** Asks for the tracks of the visible stretch, binned to its width, and makes lanes of them. */
import { useMemo, useRef } from "preact/hooks";
import type { LoopBlock, Pause, Result } from "../../src/server/protocol";
import type { PageRequest } from "../../src/view/messages";
import { useQuery } from "../host";
import { Range, rangeFields, Selecting } from "../selection";
import { clamp } from "../windowing";
import { eventLanes, ioLanes } from "./activityLanes";
import { heapLanes, pauseLane } from "./gcLanes";
import type { Lane } from "./lanes";
import { threadLanes, totalLane } from "./sampleLanes";
import { blockLane, poolLanes } from "./waitLanes";

/** Each takes three figures for each thread. */
const MOST_STATE_BUCKETS = 400;
const MOST_BLOCKS = 100;

export interface Lanes {
  lanes: Lane[];
  remark: string | undefined;
}

export interface LaneActions {
  onPause: (pause: Pause) => void;
  onEvents: (range: Range) => void;
  onStarved: (range: Range) => void;
  onBlock: (block: LoopBlock) => void;
}

/** Not asked for again once the whole trace has turned out to have none. */
function useTrack<M extends PageRequest>(
  method: M,
  params: object | null,
  isRecorded: (reply: Result<M>) => boolean,
) {
  const isAbsent = useRef(false);
  const { data } = useQuery(method, isAbsent.current ? null : params);
  isAbsent.current ||= data !== undefined && !isRecorded(data);
  return data;
}

export function useLanes(
  selecting: Selecting,
  shown: Range,
  width: number,
  { onPause, onEvents, onStarved, onBlock }: LaneActions,
): Lanes {
  const { metric, process, route, request } = selecting.filter;
  const isWhole = shown[0] <= 0 && shown[1] >= selecting.durationMs;
  const filter = { metric, process, ...rangeFields(isWhole ? null : shown) };
  const params = width ? { filter, buckets: clamp(Math.round(width / 2), 1, 1000) } : null;
  const ofRequests = { ...filter, route, request };
  const { data: tracks, error } = useQuery("tracks", params && { ...params, filter: ofRequests });
  const { data: sizes } = useQuery("heapSizes", tracks?.gc ? params : null);
  const io = useTrack("ioTimeline", params, (reply) => !!(reply.readBytes ?? reply.diskReadBytes));
  const states = useTrack(
    "threadStates",
    params && tracks?.processCount === 1
      ? { filter, buckets: Math.min(params.buckets, MOST_STATE_BUCKETS) }
      : null,
    (reply) => !!reply.threads,
  );
  const { data: events } = useQuery("events", params && { ...params, limit: 0 });
  const loop = useTrack("loopBlocks", params && { filter: ofRequests, limit: MOST_BLOCKS }, ({ count }) => count !== null);
  const order = useMemo(() => new Map<string, number>(), [tracks?.unit, metric, process]);
  if (!tracks) {
    return { lanes: [], remark: error };
  }
  const [listed, count, kind] =
    tracks.processCount > 1
      ? [tracks.processes.length, tracks.processCount, "processes"]
      : [tracks.threads.length, tracks.threadCount, "threads"];
  const owners = threadLanes(tracks, selecting, states, order);
  const isOfProcesses = tracks.processCount > 1;
  const lanes = [
    ...totalLane(tracks, selecting),
    ...(isOfProcesses ? owners : []),
    ...(loop?.count ? [blockLane(loop.blocks, loop.count, onBlock)] : []),
    ...poolLanes(tracks, onStarved),
    ...(tracks.gc ? [pauseLane(tracks.gc, onPause)] : []),
    ...(sizes ? heapLanes(sizes) : []),
    ...(io ? ioLanes(io) : []),
    ...(events ? eventLanes(events, selecting.pick, onEvents) : []),
    ...(isOfProcesses ? [] : owners),
  ];
  const cut = count > listed ? `The ${listed} busiest of ${count} ${kind}.` : undefined;
  return { lanes, remark: lanes.length ? cut : "This trace has nothing to draw over time." };
}
