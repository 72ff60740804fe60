/** How the user looks at the stacks, and what the parts of the tab can do about it. */
import { useState } from "preact/hooks";
import type { View } from "../../src/server/protocol";
import { useKept } from "../host";
import type { Range } from "../selection";
import type { Point } from "../widgets";
import type { Frame } from "./frames";

type Named = [id: number, name: string];

export interface Look {
  isTree: boolean;
  inverted: boolean;
  onlyMine: boolean;
  group: NonNullable<View["group"]>;
  fold: Named[];
  focus: Named | null;
  /** Paths: to the frame that fills the width, and to the selected one. */
  zoom: number[];
  frame: number[] | null;
  /** The function or group whose callers are shown. */
  chosen: number | null;
}

export const UNZOOMED = { zoom: [], frame: null };
export const NO_IDS = { ...UNZOOMED, fold: [], focus: null, chosen: null };
/** The least share of a frame that can fill the width. */
export const NARROWEST = 0.001;

export interface Looking {
  look: Look;
  /** The part of the zoomed frame that is in view, from 0 to 1. */
  part: Range;
  setPart: (part: Range) => void;
  /** A new zoom shows `part` of its frame, or else all. */
  change: (changed: Partial<Look>, part?: Range) => void;
}

export function useLook(): Looking {
  const first: Look = { ...NO_IDS, isTree: false, inverted: false, onlyMine: false, group: "function" };
  const [look, setLook] = useKept("look", first);
  const [part, setPart] = useState<Range>([0, 1]);
  const change: Looking["change"] = (changed, shown = [0, 1]) => {
    setLook({ ...look, ...changed });
    if (changed.zoom) {
      setPart(shown);
    }
  };
  return { look, part, setPart, change };
}

export interface FrameActions {
  select: (frame: Frame) => void;
  zoom: (path: number[]) => void;
  offerMenu: (frame: Frame, at: Point) => void;
  open: (id: number) => void;
  focus: (id: number, name: string) => void;
  fold: (id: number, name: string) => void;
}
