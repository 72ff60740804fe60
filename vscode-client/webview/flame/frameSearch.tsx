/** The search field, and the steps from one matching frame to the next. */
import { useEffect, useMemo, useRef } from "preact/hooks";
import { Search } from "../widgets";
import { handleKey } from "../windowing";
import { Frame, frameOn, matchesOf } from "./frames";
import type { Graph } from "./useGraph";

interface Props {
  text: string;
  onChange: (text: string) => void;
  whole: Graph | undefined;
  selectedPath: number[] | null;
  onMatch: (frame: Frame) => void;
  onLeave: () => void;
}

export function FrameSearch({ text, onChange, whole, selectedPath, onMatch, onLeave }: Props) {
  const box = useRef<HTMLSpanElement>(null);
  const matches = useMemo(() => matchesOf(whole?.frames ?? []), [whole]);
  const selected = whole && frameOn(whole.root, selectedPath);
  const at = selected ? matches.indexOf(selected) : -1;
  const step = (by: number) => {
    const match = matches.at((Math.max(at, by < 0 ? 0 : -1) + by) % matches.length);
    if (match) {
      onMatch(match);
    }
  };
  useEffect(() => {
    const listener = (event: KeyboardEvent) => {
      if (event.key === "f" && (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey) {
        event.preventDefault();
        event.stopPropagation();
        const field = box.current?.querySelector("input");
        field?.focus();
        field?.select();
      }
      handleKey(event, { F3: () => step(event.shiftKey ? -1 : 1) });
    };
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target instanceof HTMLInputElement && !event.isComposing) {
      handleKey(event, { Enter: () => step(event.shiftKey ? -1 : 1), Escape: onLeave });
    }
  };

  const found = whole?.reply.found;
  const count =
    at < 0 ? `${matches.length} ${matches.length === 1 ? "frame" : "frames"}` : `${at + 1} of ${matches.length}`;
  return (
    <span class="frame-search" ref={box} onKeyDown={onKeyDown}>
      <Search label="Search functions" text={text} onChange={onChange} />
      {found && (
        <>
          <button
            aria-label="Previous match"
            title="Previous match (Shift+F3)"
            disabled={!matches.length}
            onClick={() => step(-1)}
          >
            ↑
          </button>
          <button
            aria-label="Next match"
            title="Next match (F3)"
            disabled={!matches.length}
            onClick={() => step(1)}
          >
            ↓
          </button>
          <span class="muted found" aria-live="polite">
            {found.value === 0
              ? "No frame matches"
              : `${matches.length ? count : "Too thin to draw"} · in all ${found.label}`}
          </span>
        </>
      )}
    </span>
  );
}
