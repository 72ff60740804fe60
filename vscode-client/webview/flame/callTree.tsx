/** The graph's frames as rows that open and close. At first the way to most of the cost is open. */
import { useEffect, useRef, useState } from "preact/hooks";
import { formatValue } from "../format";
import { Meter } from "../widgets";
import { clamp, handleKey } from "../windowing";
import { handleFrameKey, KEYS_HELP } from "./frameKeys";
import { changeOf, deepestOn, Frame, frameOn, pathOf, stackOf } from "./frames";
import { FunctionName } from "./functionName";
import type { FrameActions, Look } from "./look";
import type { Graph } from "./useGraph";

const INDENT_PIXELS = 10;
/** Of its caller's cost, for a frame to be open at first. */
const HOT_SHARE = 0.4;

/** A frame, or what is too small to list below it. */
interface Row {
  frame: Frame;
  isRest: boolean;
}

const keyOf = (frame: Frame) => String(pathOf(frame));

function hotPath(top: Frame): Set<Frame> {
  const path = new Set([...stackOf(top), top]);
  for (let frame = top.children[0]; frame; frame = frame.children[0]) {
    if (frame.parent !== top && frame.total < HOT_SHARE * (frame.parent?.total ?? 0)) {
      break;
    }
    path.add(frame);
  }
  return path;
}

function subtreeOf(frame: Frame): Frame[] {
  return [frame, ...frame.children.flatMap(subtreeOf)];
}

export function CallTree({ shown, look, actions }: { shown: Graph; look: Look; actions: FrameActions }) {
  const box = useRef<HTMLDivElement>(null);
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  const { root, reply } = shown;
  const [top, selected] = [deepestOn(root, look.zoom), frameOn(root, look.frame)];
  const hot = hotPath(top);
  const canOpen = (frame: Frame) => frame.children.length > 0 || frame.leftOut > 0;
  const isOpen = (frame: Frame) => canOpen(frame) && (toggled[keyOf(frame)] ?? hot.has(frame));
  const setOpen = (frames: Frame[], open: boolean) =>
    setToggled((before) => ({ ...before, ...Object.fromEntries(frames.map((frame) => [keyOf(frame), open])) }));
  const rowsBelow = (frame: Frame): Row[] => [
    ...frame.children.flatMap((child) => [
      { frame: child, isRest: false },
      ...(isOpen(child) ? rowsBelow(child) : []),
    ]),
    ...(frame.leftOut > 0 ? [{ frame, isRest: true }] : []),
  ];
  const rows = top.parent
    ? [{ frame: top, isRest: false }, ...(isOpen(top) ? rowsBelow(top) : [])]
    : rowsBelow(top);
  const listed = rows.filter(({ isRest }) => !isRest).map(({ frame }) => frame);
  const at = selected ? listed.indexOf(selected) : -1;

  const selectedName = () => box.current?.querySelector('[aria-selected="true"] .function-name');
  const selectedKey = selected && keyOf(selected);
  useEffect(() => selected && setOpen(stackOf(selected).slice(0, -1), true), [selectedKey]);
  useEffect(() => selectedName()?.scrollIntoView({ block: "nearest", inline: "nearest" }), [selectedKey, at < 0]);

  const select = (frame: Frame | undefined) => frame && listed.includes(frame) && actions.select(frame);
  const move = (step: number) => () => select(listed[clamp(at + step, 0, listed.length - 1)]);
  const keys = {
    ArrowDown: move(1),
    ArrowUp: move(-1),
    PageDown: move(10),
    PageUp: move(-10),
    Home: move(-Infinity),
    End: move(Infinity),
    ArrowRight: () => selected && (isOpen(selected) ? select(selected.children[0]) : setOpen([selected], true)),
    ArrowLeft: () => selected && (isOpen(selected) ? setOpen([selected], false) : select(selected.parent)),
    "*": () => selected && setOpen(subtreeOf(selected), true),
  };
  const belowSelected = () => {
    const { left, bottom } = selectedName()?.getBoundingClientRect() ?? new DOMRect();
    return { x: left, y: bottom };
  };
  const level = (frame: Frame) => frame.depth - Math.max(1, top.depth);
  const indent = (steps: number) => ({ marginLeft: `${steps * INDENT_PIXELS}px` });

  const restRow = (frame: Frame) => (
    <div class="row muted" role="none">
      <span class="costs">
        <span />
        <span>{formatValue(frame.leftOut, reply.unit)}</span>
      </span>
      <span class="twist" style={indent(level(frame) + 1)} />
      {frame === top ? (
        "in calls too small to list"
      ) : (
        <button class="link" tabIndex={-1} onClick={() => actions.zoom(pathOf(frame))}>
          in smaller calls
        </button>
      )}
    </div>
  );
  const frameRow = (frame: Frame) => (
    <div
      class={frame.isMatch ? "row match" : "row"}
      id={frame === selected ? "selected-call" : undefined}
      role="treeitem"
      aria-level={level(frame) + 1}
      aria-expanded={canOpen(frame) ? isOpen(frame) : undefined}
      aria-selected={frame === selected}
      onClick={(event) => {
        actions.select(frame);
        if (frame.id !== null && (event.ctrlKey || event.metaKey)) {
          actions.open(frame.id);
        }
      }}
      onDblClick={() => setOpen([frame], !isOpen(frame))}
      onContextMenu={(event) => {
        event.preventDefault();
        actions.offerMenu(frame, event);
      }}
    >
      <span class="costs">
        <Meter share={frame.total / (reply.total ?? 1)}>{frame.share}</Meter>
        <span>{formatValue(frame.total, reply.unit)}</span>
        <span>{frame.self > 0 && formatValue(frame.self, reply.unit)}</span>
      </span>
      <span
        class="twist"
        style={indent(level(frame))}
        onClick={() => setOpen([frame], !isOpen(frame))}
        onDblClick={(event) => event.stopPropagation()}
      />
      <FunctionName name={frame.name} isOwn={frame.isOwn} />
      <span class={frame.isSignificant ? ((frame.change ?? 1) > 0 ? "more" : "less") : "muted"}>
        {changeOf(frame)}
      </span>
    </div>
  );
  return (
    <div
      class="call-tree stacks"
      ref={box}
      tabIndex={0}
      role="tree"
      aria-label="Call tree"
      aria-description={KEYS_HELP}
      aria-activedescendant={at < 0 ? undefined : "selected-call"}
      style={{ "--cost": reply.unit === "ms" || reply.unit === "bytes" ? "62px" : "112px" }}
      onKeyDown={(event) => {
        handleKey(event, keys);
        handleFrameKey(event, selected, actions, belowSelected);
      }}
    >
      <div class="rows">
        <div class="row titles" aria-hidden="true">
          <span class="costs">
            <span />
            <span>Total</span>
            <span>Self</span>
          </span>
          <span class="twist" />
          {look.inverted ? "What ran, then its callers" : "Calls"}
        </div>
        {rows.map(({ frame, isRest }) => (isRest ? restRow(frame) : frameRow(frame)))}
      </div>
    </div>
  );
}
