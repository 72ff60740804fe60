/** A stack, innermost frame first. A click on a frame opens its source, if the workspace has it. */
import { useState } from "preact/hooks";
import { post } from "../host";
import type { StackFrame } from "../../src/server/protocol";

const FIRST_FRAMES = 5;

export function Stack({ label, frames }: { label: string; frames: StackFrame[] | null }) {
  const [isWhole, setIsWhole] = useState(false);
  const all = [...(frames ?? [])].reverse();
  const shown = isWhole || all.length === FIRST_FRAMES + 1 ? all : all.slice(0, FIRST_FRAMES);
  return (
    <div class="stack">
      <div>{label}</div>
      {shown.map(({ id, name }) => (
        <button class="title" title={name} onClick={() => post({ kind: "source", params: { function: id } })}>
          {name}
        </button>
      ))}
      {shown.length < all.length && (
        <button class="link" onClick={() => setIsWhole(true)}>
          {all.length - shown.length} more frames
        </button>
      )}
    </div>
  );
}
