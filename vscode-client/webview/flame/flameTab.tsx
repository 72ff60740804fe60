/** The flame graph with its controls and its side panel. With `isDifferential`, colours show the change. */
import { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { View } from "../../src/server/protocol";
import { post, useKept, useQuery } from "../host";
import type { Range, Selecting } from "../selection";
import { Split } from "../splitter";
import { Chip, Empty, Legend, Search, Toggle } from "../widgets";
import { FlameCanvas, FrameActions } from "./flameCanvas";
import { framesOf, pathOf } from "./frames";
import { FunctionTable, Neighbours } from "./sidePanel";

type Named = [id: number, name: string];

interface Look {
  inverted: boolean;
  onlyMine: boolean;
  group: NonNullable<View["group"]>;
  fold: Named[];
  focus: Named | null;
  zoom: number[];
  frame: number[] | null;
  chosen: number | null;
}

const UNZOOMED = { zoom: [], frame: null };
const NO_IDS = { ...UNZOOMED, fold: [], focus: null, chosen: null };
const DETAIL = 2000;
const MOST_DETAIL = 20_000;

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
  const [look, setLook] = useKept<Look>("look", {
    ...NO_IDS,
    inverted: false,
    onlyMine: false,
    group: "function",
  });
  const [search, setSearch] = useKept("search", "");
  const [part, setPart] = useState<Range>([0, 1]);
  const { inverted, onlyMine, group, fold, focus, zoom, chosen } = look;
  const change = (changed: Partial<Look>) => {
    setLook({ ...look, ...changed });
    if (changed.zoom) {
      setPart([0, 1]);
    }
  };

  const view = { onlyMine, group, fold: fold.map(([id]) => id), focus: focus?.[0] };
  const asked = { filter, view, inverted, differential: isDifferential };
  const width = Math.min(MOST_DETAIL, DETAIL * 2 ** Math.floor(-Math.log2(part[1] - part[0]) + 0.01));
  const params = trace.metrics.length ? { ...asked, path: zoom, search, width } : null;
  const { data, error, isBusy } = useQuery("flameGraph", params, isDifferential && selection.baseline);
  const frames = useMemo(() => (data ? framesOf(data) : []), [data]);
  if (!trace.metrics.length) {
    return (
      <Empty title="No samples to draw" notes={trace.notes.filter(({ code }) => code === "no-samples")} />
    );
  }

  const actions: FrameActions = {
    select: (frame) => change({ frame: pathOf(frame), chosen: frame.id }),
    zoom: (path) => change({ zoom: path }),
    open: (id) => post({ kind: "source", params: { filter, view, function: id } }),
    focus: (...named) => change({ ...UNZOOMED, focus: named }),
    fold: (...named) =>
      change({
        ...UNZOOMED,
        chosen: null,
        fold: [...fold, named],
        focus: focus?.[0] === named[0] ? null : focus,
      }),
  };
  const side = {
    asked: { filter, view },
    chosen,
    actions,
    onChoose: (id: number) => change({ chosen: id, frame: null }),
  };
  const chooseFunction = (id: number) =>
    change({ ...(group !== "function" && NO_IDS), group: "function", chosen: id, frame: null });
  const [root] = frames;
  const hasOwnCode = frames.some(({ isOwn }) => isOwn);
  return (
    <>
      <div class="bar">
        <span class="segments">
          <Toggle
            text="Top down"
            hint="From callers to callees"
            isOn={!inverted}
            onChange={() => change({ ...UNZOOMED, inverted: false })}
          />
          <Toggle
            text="Inverted"
            hint="From the code that ran to its callers"
            isOn={inverted}
            onChange={() => change({ ...UNZOOMED, inverted: true })}
          />
        </span>
        <select
          aria-label="Group by"
          value={group}
          onChange={(event) => change({ ...NO_IDS, group: event.currentTarget.value as Look["group"] })}
        >
          <option value="function">By function</option>
          <option value="namespace">By namespace</option>
          <option value="module">By module</option>
          <option value="package">By package</option>
        </select>
        <Toggle
          text="Only my code"
          hint="Keep the workspace's functions and what they call directly"
          isOn={onlyMine}
          onChange={(isOn) => change({ ...UNZOOMED, chosen: null, onlyMine: isOn })}
        />
        <Search label="Search functions" text={search} onChange={setSearch} />
        {data?.found && <span class="muted found">Matches: {data.found.label}</span>}
        {focus && <Chip text={`Focus: ${focus[1]}`} onRemove={() => change({ ...UNZOOMED, focus: null })} />}
        {fold.map((named) => (
          <Chip
            text={`Folded: ${named[1]}`}
            onRemove={() =>
              change({ ...UNZOOMED, chosen: null, fold: fold.filter((each) => each !== named) })
            }
          />
        ))}
        {(zoom.length > 0 || part[1] - part[0] < 1) && <Chip text="Zoom" onRemove={() => actions.zoom([])} />}
        <span class="spacer" />
        {isDifferential ? (
          <Legend
            items={[
              ["more", "More"],
              ["less", "Less"],
              ["noise", "Within noise"],
            ]}
          />
        ) : (
          hasOwnCode &&
          !search && (
            <Legend
              items={[
                ["own", "My code"],
                ["other", "Other code"],
              ]}
            />
          )
        )}
      </div>
      <Split name="flame graph" share="58%">
        <div class="pane" aria-busy={isBusy}>
          {error && <Empty title={error} />}
          {root?.total === 0 && focus && Boolean(data?.total) && (
            <Empty title={`${focus[1]} has no cost in this selection`}>
              <p>Remove the focus to see what has, or widen the selection.</p>
            </Empty>
          )}
          {root?.total === 0 && !(focus && data?.total) && (
            <Empty title="No samples in this selection">
              <p>Widen the range, or choose another metric, process or thread.</p>
            </Empty>
          )}
          {root && root.total > 0 && (
            <FlameCanvas
              {...{ frames, root, part, setPart, asked, actions }}
              zoomPath={zoom}
              selectedPath={look.frame}
              markedFunction={chosen}
            />
          )}
        </div>
        <>
          {table ? (
            table(group === "function" ? chosen : null, chooseFunction, { search, group, chosen, onChoose: side.onChoose })
          ) : (
            <FunctionTable {...side} search={search} group={group} />
          )}
          <Neighbours {...side} />
        </>
      </Split>
    </>
  );
}
