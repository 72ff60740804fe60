/** Small parts that several tabs use. */
import { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { NoteFields } from "../src/server/protocol";
import { clamp } from "./windowing";

const GAP = 14;
const LONGEST_COMMAND = 160;

export interface Point {
  x: number;
  y: number;
}

/** Beside a point of the window, and wholly inside the window. */
export function Tooltip({ at, children }: { at: Point; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (box.current) {
      const { offsetWidth: width, offsetHeight: height, style } = box.current;
      const fitsBelow = at.y + GAP + height < innerHeight;
      const fitsAbove = at.y - GAP - height > 0;
      const fitsRight = at.x + GAP + width < innerWidth;
      const left = fitsRight || fitsBelow || fitsAbove ? at.x + GAP : at.x - GAP - width;
      style.left = `${clamp(left, 0, Math.max(0, innerWidth - width - 4))}px`;
      style.top = `${Math.max(0, fitsBelow ? at.y + GAP : at.y - GAP - height)}px`;
    }
  });
  return (
    <div class="tooltip" role="tooltip" ref={box}>
      {children}
    </div>
  );
}

/** A backtick inside a name, as in List`1, starts no command. */
const COMMAND = /(?<=^|\s)`([^`]+)`(?=$|[\s.,;:)])/;

/** Shows the commands in the server's advice as code, with each flag on one line. A long one unfolds at a click,
 * which also selects all of it. */
export function Remedy({ text }: { text: string }) {
  const code = (command: string) => (
    <code {...(command.length > LONGEST_COMMAND && { class: "long", tabIndex: 0, title: "Click to show all of it" })}>
      {command.split(/(--[\w-]+)/).map((part, at) => (at % 2 ? <span class="flag">{part}</span> : part))}
    </code>
  );
  return <>{text.split(COMMAND).map((part, at) => (at % 2 ? code(part) : part))}</>;
}

/** After a separator or before parameters, but not in a number or before a file's extension. */
const BETWEEN_PARTS = /(?<=[/\\!]|::)(?![/\\?])|(?<=\.)(?![\d.)]|[a-z]{1,4}$)|(?<=\w)(?=[(<])/;
/** For an identifier that may not fit on a line. */
const BETWEEN_WORDS = /(?<=[a-z])(?=[A-Z])|(?<=[^_]_)/;

/** A name or a path, which wraps between its parts rather than inside one. */
export function Breakable({ text }: { text: string }) {
  const parts = text.split(BETWEEN_PARTS).flatMap((part) => (/\w{17}/.test(part) ? part.split(BETWEEN_WORDS) : part));
  return <>{parts.flatMap((part, at) => (at ? [<wbr />, part] : [part]))}</>;
}

/** In place of what the trace cannot show. Its notes tell how to record it. */
export function Empty({
  title,
  notes = [],
  children,
}: {
  title: string;
  notes?: NoteFields[];
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {notes.map((note) => (
        <p>
          {note.message} <Remedy text={note.remedy} />
        </p>
      ))}
      {children}
    </div>
  );
}

export function NoteList({ notes }: { notes: NoteFields[] }) {
  return (
    <>
      {notes.map(({ severity, message, remedy }) => (
        <div class={`note ${severity}`}>
          {message}
          <div class="muted">
            <Remedy text={remedy} />
          </div>
        </div>
      ))}
    </>
  );
}

export function Chip({ text, onRemove }: { text: string; onRemove: () => void }) {
  return (
    <button class="chip" title={`Remove ${text}`} aria-label={`Remove ${text}`} onClick={onRemove}>
      <span>{text}</span>×
    </button>
  );
}

export function Toggle(props: {
  text: string;
  hint: string;
  isOn: boolean;
  onChange: (isOn: boolean) => void;
}) {
  return (
    <button aria-pressed={props.isOn} title={props.hint} onClick={() => props.onChange(!props.isOn)}>
      {props.text}
    </button>
  );
}

export function Search(props: { label: string; text: string; onChange: (text: string) => void }) {
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      spellcheck={false}
      value={props.text}
      onInput={(event) => props.onChange(event.currentTarget.value)}
    />
  );
}

export function Legend({ items }: { items: [color: string, text: string][] }) {
  return (
    <span class="legend">
      {items.map(([color, text]) => (
        <span>
          <i style={{ background: `var(--${color})` }} />
          {text}
        </span>
      ))}
    </span>
  );
}

/** Text on a bar whose length is a share from 0 to 1. */
export function Meter({ share, color, children }: { share: number; color?: string; children: ComponentChildren }) {
  return (
    <div class="meter" style={{ "--share": `${clamp(share, 0, 1) * 100}%`, "--bar": color && `var(--${color})` }}>
      {children}
    </div>
  );
}
