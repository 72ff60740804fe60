/** A frame's context menu. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { post, useQuery } from "../host";
import type { Point } from "../widgets";
import { clamp, handleKey } from "../windowing";
import { Frame, pathOf, stackOf } from "./frames";
import type { FrameActions } from "./look";

interface Props {
  id: number;
  frame: Frame;
  at: Point;
  asked: object;
  inverted: boolean;
  actions: FrameActions;
  /** `isDone` unless the focus has gone elsewhere. */
  onClose: (isDone: boolean) => void;
}

export function FrameMenu({ id, frame, at, asked, inverted, actions, onClose }: Props) {
  const menu = useRef<HTMLDivElement>(null);
  const { data, isBusy } = useQuery("stackContext", { ...asked, function: id });
  useLayoutEffect(() => {
    if (menu.current) {
      const { offsetWidth, offsetHeight, style } = menu.current;
      style.left = `${clamp(at.x, 0, innerWidth - offsetWidth)}px`;
      style.top = `${clamp(at.y, 0, innerHeight - offsetHeight)}px`;
      menu.current.querySelector("button")?.focus();
    }
  }, [at]);

  const copy = (text: string) => () => post({ kind: "copy", text });
  const stack = stackOf(frame).map(({ name }) => name);
  const items: [text: string, key: string, run: (() => void) | undefined][] = [
    data?.noSource ? ["No source", "", undefined] : ["Open source", "Enter", () => actions.open(id)],
    ["Zoom to this frame", "Z", () => actions.zoom(pathOf(frame))],
    ["Focus on it", "F", () => actions.focus(id, frame.name)],
    ["Fold into its callers", "X", () => actions.fold(id, frame.name)],
    ["Copy name", "", copy(data?.function.name ?? frame.name)],
    ["Copy stack", "", copy((inverted ? stack : stack.reverse()).join("\n"))],
  ];
  const choose = (run: (() => void) | undefined) => () => {
    if (run) {
      onClose(true);
      run();
    }
  };
  const step = (by: number) => () => {
    const buttons = [...(menu.current?.querySelectorAll("button") ?? [])];
    buttons.at((buttons.findIndex((each) => each === document.activeElement) + by) % buttons.length)?.focus();
  };
  const letters = items
    .filter(([, key]) => key.length === 1)
    .map(([, key, run]) => [key.toLowerCase(), choose(run)] as const);
  const keys = {
    ...Object.fromEntries(letters),
    ArrowDown: step(1),
    ArrowUp: step(-1),
    Escape: () => onClose(true),
    Tab: () => onClose(true),
  };
  return (
    <div
      class="frame-menu"
      role="menu"
      aria-label={frame.name}
      aria-busy={isBusy}
      ref={menu}
      onKeyDown={(event) => handleKey(event, keys)}
      onContextMenu={(event) => event.preventDefault()}
      onFocusOut={(event) => event.currentTarget.contains(event.relatedTarget as Node | null) || onClose(false)}
    >
      {items.map(([text, key, run]) => (
        <button
          role="menuitem"
          aria-disabled={!run}
          onClick={choose(run)}
          onPointerMove={(event) => event.currentTarget.focus()}
        >
          {text}
          <span aria-hidden="true">{key}</span>
        </button>
      ))}
    </div>
  );
}
