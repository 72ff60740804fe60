/** A stack, innermost frame first. A click on a frame opens its source, if the workspace has it. */
import { useState } from "preact/hooks";
import { post } from "../host";
import type { StackFrame } from "../../src/server/protocol";
import { Breakable } from "../widgets";

const FIRST_FRAMES = 5;

type Run = StackFrame & { count: number };

/** Unnamed frames of one module repeat, and say no more than one does. */
function runsOf(frames: StackFrame[]): Run[] {
  const runs: Run[] = [];
  for (const frame of frames) {
    const last = runs.at(-1);
    if (last?.id === frame.id) {
      last.count++;
    } else {
      runs.push({ ...frame, count: 1 });
    }
  }
  return runs;
}

interface Props {
  label: string;
  frames: StackFrame[] | null;
  /** The function to look at, which is shown however deep it lies. */
  marked?: number;
}

export function Stack({ label, frames, marked }: Props) {
  const [isWhole, setIsWhole] = useState(false);
  const all = runsOf([...(frames ?? [])].reverse());
  const markedAt = all.findIndex(({ id }) => id === marked);
  const isShort = !isWhole && all.length > FIRST_FRAMES + 1;
  const gap = isShort && markedAt >= FIRST_FRAMES ? all.slice(FIRST_FRAMES - 2, markedAt) : [];
  const first = isShort ? all.slice(0, FIRST_FRAMES - (gap.length && 2)) : all;
  const last = all.slice(markedAt, markedAt + (gap.length && 1));
  const frame = (run: Run) => (
    <button
      class={run === all[markedAt] ? "name" : "muted"}
      onClick={() => post({ kind: "source", params: { function: run.id } })}
    >
      <Breakable text={run.name} />
      {run.count > 1 && ` × ${run.count}`}
    </button>
  );
  const more = (left: Run[]) =>
    left.length > 0 && (
      <button class="link" onClick={() => setIsWhole(true)}>
        {left.reduce((sum, { count }) => sum + count, 0)} more
      </button>
    );
  return (
    <div class="stack">
      <div>{label}</div>
      {first.map(frame)}
      {more(gap)}
      {last.map(frame)}
      {more(all.slice(first.length + gap.length + last.length))}
    </div>
  );
}
