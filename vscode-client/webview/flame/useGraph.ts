/** The whole graph, for the map and the search, and the finer one of what is zoomed to. */
import { useMemo, useRef } from "preact/hooks";
import type { FlameGraph, Params } from "../../src/server/protocol";
import { useQuery } from "../host";
import { Frame, framesOf } from "./frames";
import type { Looking } from "./look";

const DETAIL = 2000;
const MOST_DETAIL = 20_000;

export interface Graph {
  reply: FlameGraph;
  frames: Frame[];
  root: Frame;
}

function graphOf(reply: FlameGraph | undefined): Graph | undefined {
  const frames = reply ? framesOf(reply) : [];
  return reply && frames[0] && { reply, frames, root: frames[0] };
}

export function useGraph(asked: Params<"flameGraph"> | null, { look, part }: Looking, version: unknown) {
  const magnified = DETAIL * 2 ** Math.floor(-Math.log2(part[1] - part[0]) + 0.01);
  // A row needs no width, and one zooms in a tree to see its smallest calls.
  const width = look.isTree && look.zoom.length > 0 ? MOST_DETAIL : Math.min(MOST_DETAIL, magnified);
  const isZoomed = look.zoom.length > 0 || width > DETAIL;
  const ofWhole = useQuery("flameGraph", asked && { ...asked, width: DETAIL }, version);
  const ofZoomed = useQuery(
    "flameGraph",
    asked && isZoomed ? { ...asked, path: look.zoom, width } : null,
    version,
  );
  const whole = useMemo(() => graphOf(ofWhole.data), [ofWhole.data]);
  const zoomed = useMemo(() => graphOf(ofZoomed.data), [ofZoomed.data]);
  // Until the first answer for a zoom is there, the query still holds that of an earlier one.
  const hasAnswered = useRef(false);
  hasAnswered.current = isZoomed && (hasAnswered.current || !ofZoomed.isBusy);
  return {
    whole,
    shown: hasAnswered.current ? zoomed : whole,
    error: ofWhole.error ?? ofZoomed.error,
    isBusy: ofWhole.isBusy || ofZoomed.isBusy,
  };
}
