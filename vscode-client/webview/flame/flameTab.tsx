/** The flame graph or call tree, with its controls and side panel. With `isDifferential`, colours show the change. */
import { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { post, useKept } from "../host";
import type { Selecting } from "../selection";
import { Split } from "../splitter";
import { Empty, Point } from "../widgets";
import { fitted } from "../windowing";
import { CallTree } from "./callTree";
import { FlameCanvas } from "./flameCanvas";
import { FrameMenu } from "./frameMenu";
import { figuresOf, Frame, frameOn, pathOf } from "./frames";
import { FrameSearch } from "./frameSearch";
import { GraphLegend } from "./graphLegend";
import { FrameActions, Look, NARROWEST, NO_IDS, UNZOOMED, useLook } from "./look";
import { LookControls } from "./lookControls";
import { FunctionTable, Neighbours } from "./sidePanel";
import { useGraph } from "./useGraph";

/** The share of the width that a match gets at least, so that its name shows. */
const MATCH_SHARE = 0.12;

/** What the graph's controls ask of the table beside it. */
export interface Listing {
  search: string;
  group: Look["group"];
  /** The chosen function or group, by its id under this grouping. */
  chosen: number | null;
  /** Takes such an id, and keeps the grouping. */
  onChoose: (id: number) => void;
}

interface Props {
  selecting: Selecting;
  isDifferential?: boolean;
  /** In place of the function table. Its ids are those of functions, even when the graph shows groups. */
  table?: (chosen: number | null, onChoose: (id: number) => void, listing: Listing) => ComponentChildren;
}

export function FlameTab({ selecting, isDifferential = false, table }: Props) {
  const { filter, trace, selection } = selecting;
  const looking = useLook();
  const { look, change } = looking;
  const { inverted, onlyMine, group, fold, focus, chosen } = look;
  const [search, setSearch] = useKept("search", "");
  const [menu, setMenu] = useState<{ id: number; frame: Frame; at: Point } | null>(null);
  const pane = useRef<HTMLDivElement>(null);

  const asked = { filter, view: { onlyMine, group, fold: fold.map(([id]) => id), focus: focus?.[0] } };
  const params = trace.metrics.length
    ? { ...asked, inverted, differential: isDifferential, search: search.trim() }
    : null;
  const { whole, shown, error, isBusy } = useGraph(params, looking, isDifferential && selection.baseline);
  // The server answers in turn, so what is beside the graph follows a new selection only once that is drawn.
  const drawnFilter = useRef(filter);
  drawnFilter.current = isBusy ? drawnFilter.current : filter;
  if (!trace.metrics.length) {
    return <Empty title="No samples to draw" notes={trace.notes.filter(({ code }) => code === "no-samples")} />;
  }

  const focusStacks = () => pane.current?.querySelector<HTMLElement>(".stacks")?.focus();
  const selectionOf = (frame: Frame) => ({ frame: pathOf(frame), chosen: frame.id });
  const actions: FrameActions = {
    select: (frame) => change(selectionOf(frame)),
    zoom: (path) => change({ zoom: path }),
    offerMenu: (frame, { x, y }) => {
      change(selectionOf(frame));
      setMenu(frame.id === null ? null : { id: frame.id, frame, at: { x, y } });
    },
    open: (id) => post({ kind: "source", params: { ...asked, function: id }, keepsFocus: true }),
    focus: (...named) => change({ ...UNZOOMED, focus: named }),
    fold: (...named) =>
      change({ ...UNZOOMED, chosen: null, fold: [...fold, named], focus: focus?.[0] === named[0] ? null : focus }),
  };
  const showMatch = (match: Frame) => {
    const all = whole?.root.total ?? 1;
    const [middle, half] = [
      (match.start + match.total / 2) / all,
      Math.max(NARROWEST, match.total / all / MATCH_SHARE) / 2,
    ];
    change({ ...selectionOf(match), zoom: [] }, look.isTree ? [0, 1] : fitted([middle - half, middle + half], 1));
  };
  const onChoose = (id: number) => change({ chosen: id, frame: null });
  const chooseFunction = (id: number) =>
    change({ ...(group !== "function" && NO_IDS), group: "function", chosen: id, frame: null });
  const side = { asked: { ...asked, filter: drawnFilter.current }, chosen, actions, onChoose };
  const selected = shown && frameOn(shown.root, look.frame);
  const isFocusEmpty = focus && Boolean(shown?.reply.total);
  return (
    <>
      <LookControls {...{ looking, selecting }}>
        <FrameSearch
          text={search}
          onChange={setSearch}
          whole={whole}
          selectedPath={look.frame}
          onMatch={showMatch}
          onLeave={focusStacks}
        />
      </LookControls>
      <Split name="flame graph" share="62%">
        <div class="pane of-stacks" aria-busy={isBusy} ref={pane}>
          {error && <Empty title={error} />}
          {shown?.root.total === 0 && (
            <Empty
              title={
                focus && isFocusEmpty
                  ? `${focus[1]} has no cost in this selection`
                  : "No samples in this selection"
              }
            >
              <p>
                {isFocusEmpty
                  ? "Remove the focus to see what has, or widen the selection."
                  : "Widen the range, or choose another metric, process or thread."}
              </p>
            </Empty>
          )}
          {whole &&
            shown &&
            shown.root.total > 0 &&
            (look.isTree ? (
              <CallTree {...{ shown, look, actions }} />
            ) : (
              <>
                <FlameCanvas {...{ whole, shown, looking, asked, actions }} />
                <GraphLegend shown={shown} />
              </>
            ))}
        </div>
        <div class="pane beside-stacks" aria-busy={drawnFilter.current !== filter}>
          {table ? (
            table(group === "function" ? chosen : null, chooseFunction, { search, group, chosen, onChoose })
          ) : (
            <FunctionTable {...side} search={search} group={group} />
          )}
          <Neighbours
            {...side}
            frameFigures={selected && figuresOf(selected, shown.reply.unit)}
            onActed={focusStacks}
          />
        </div>
      </Split>
      {menu && (
        <FrameMenu
          {...{ ...menu, asked, inverted, actions }}
          onClose={(isDone) => {
            setMenu(null);
            if (isDone) {
              focusStacks();
            }
          }}
        />
      )}
    </>
  );
}
