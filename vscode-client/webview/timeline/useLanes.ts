/** Asks for the tracks of the visible stretch, binned to its width, and makes lanes of them. */
import { useMemo } from "preact/hooks";
import type { Pause } from "../../src/server/protocol";
import { useQuery } from "../host";
import { Range, rangeFields, Selecting } from "../selection";
import { clamp } from "../windowing";
import { pauseLane } from "./gcLanes";
import type { Lane } from "./lanes";
import { threadLanes, totalLane } from "./sampleLanes";

export interface Lanes {
  lanes: Lane[];
  remark: string | undefined;
}

export function useLanes(
  selecting: Selecting,
  shown: Range,
  width: number,
  onPause: (pause: Pause) => void,
): Lanes {
  const { metric, process } = selecting.filter;
  const isWhole = shown[0] <= 0 && shown[1] >= selecting.trace.durationMs;
  const filter = { metric, process, ...rangeFields(isWhole ? null : shown) };
  const params = width ? { filter, buckets: clamp(Math.round(width / 2), 1, 1000) } : null;
  const { data: tracks, error } = useQuery("tracks", params);
  const order = useMemo(() => new Map<string, number>(), [tracks?.unit, metric, process]);
  if (!tracks) {
    return { lanes: [], remark: error };
  }
  const [listed, count, kind] =
    tracks.processCount > 1
      ? [tracks.processes.length, tracks.processCount, "processes"]
      : [tracks.threads.length, tracks.threadCount, "threads"];
  const lanes = [
    ...totalLane(tracks, selecting),
    ...(tracks.gc ? [pauseLane(tracks.gc, onPause)] : []),
    ...threadLanes(tracks, selecting, order),
  ];
  const cut = count > listed ? `The ${listed} busiest of ${count} ${kind}.` : undefined;
  return { lanes, remark: lanes.length ? cut : "This trace has nothing to draw over time." };
}
