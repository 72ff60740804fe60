/** The trace view: a toolbar, the timeline and the tabs, all on one selection. */
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Filter, Finding, LoopBlock, Pause } from "../src/server/protocol";
import type { Shown, Tab, Turn } from "../src/view/messages";
import { FindingsTab } from "./findings/findingsTab";
import { useFindings } from "./findings/useFindings";
import { FlameTab } from "./flame/flameTab";
import { Look, NO_IDS } from "./flame/look";
import { connect, keepValue, useKept, useQuery } from "./host";
import { RequestsTab } from "./requests/requestsTab";
import { starvationFilter, StarvationNote } from "./requests/starvation";
import { Range, rangeFields, useSelection } from "./selection";
import { Splitter } from "./splitter";
import { TabBar, TABS } from "./tabBar";
import { BlocksTab, selectBlock } from "./tabs/blocks";
import { CompareTab } from "./tabs/compare";
import { EventsTab } from "./tabs/events";
import { GcTab } from "./tabs/gc";
import { IoTab } from "./tabs/io";
import { NotesTab } from "./tabs/notes";
import { SHORTEST_MS, Timeline } from "./timeline/timeline";
import { Toolbar } from "./toolbar";
import { Empty } from "./widgets";
import "./styles/base.css";
import "./styles/charts.css";
import "./styles/tabs.css";
import "./styles/requests.css";
import "./styles/findings.css";

type Evidence = Pick<Finding, "view" | "gc"> & Partial<Pick<Finding, "function">>;

const PLAIN_LOOK: Look = { ...NO_IDS, isTree: false, inverted: false, onlyMine: false, group: "function" };

/** Nothing until it is known whether the trace has only the application's events. */
function useFirstTab({ metrics, processes }: Shown["trace"]): Tab | null {
  const hasCosts = metrics.length > 0 || processes.some(({ gcs }) => gcs);
  const { data, isBusy } = useQuery("events", hasCosts ? null : { filter: {}, limit: 0 });
  return data?.count ? "events" : isBusy && !data ? null : "findings";
}

function TraceView({ shown, turn }: { shown: Shown; turn: Turn | undefined }) {
  const selecting = useSelection(shown);
  const firstTab = useFirstTab(shown.trace);
  const [chosenTab, setTab] = useKept<Tab | null>("tab", null);
  const tab = chosenTab ?? firstTab;
  const findings = useFindings(selecting);
  const [pause, setPause] = useKept<Pause | null>("pause", null);
  const [timelineHeight, setTimelineHeight] = useKept<number | null>("timelineHeight", null);
  const [hasTimeline, setHasTimeline] = useKept("hasTimeline", true);
  const [graphKey, setGraphKey] = useState(0);

  const ofProcesses = { filter: { metric: selecting.filter.metric }, buckets: 1 };
  const costs = useQuery("tracks", shown.trace.processes.length > 1 ? ofProcesses : null).data?.processCosts ?? [];
  const starvation = useQuery("pool", { filter: starvationFilter(selecting) }).data?.starvation;
  const blockCount = useQuery("loopBlocks", { filter: {}, limit: 0 }).data?.count;
  const tabs = TABS.filter(([id]) => id !== "blocks" || tab === id || typeof blockCount === "number");
  const badges = {
    findings: findings.data?.findings.length,
    requests: starvation && "starved",
    blocks: blockCount,
    notes: shown.trace.notes.length,
  };

  const whole: Range = [0, Math.max(selecting.durationMs, SHORTEST_MS)];
  const [inView, setInView] = useKept("shown", whole);

  const showWhole = () => {
    selecting.select(rangeFields(null));
    setInView(whole);
  };
  const showPause = (chosen: Pause) => {
    setTab("gc");
    setPause(chosen);
    if (chosen.pauseMs) {
      selecting.pick([chosen.startMs, chosen.endMs ?? chosen.startMs + chosen.pauseMs]);
    }
  };
  const showEvents = (range: Range) => {
    setTab("events");
    selecting.select(rangeFields(range));
  };
  const showStarved = (range: Range) => {
    setTab("requests");
    selecting.pick(range);
  };
  const showBlock = (block: LoopBlock) => {
    setTab("blocks");
    selectBlock(selecting, block);
  };
  const showEvidence = ({ view, gc, function: named }: Evidence, filter: Filter) => {
    selecting.replace(filter);
    if (view === "flame" || view === "compare") {
      // An earlier zoom, focus or search might hide it.
      keepValue("look", { ...PLAIN_LOOK, chosen: named?.id ?? null });
      keepValue("search", "");
      setGraphKey(graphKey + 1);
    }
    setTab(view);
    const pid = typeof filter.process === "number" ? filter.process : null;
    setPause(gc === null ? null : { number: gc, pid, startMs: filter.fromMs ?? 0, pauseMs: null });
    if ((filter.fromMs ?? filter.toMs ?? null) === null) {
      setInView(whole);
    }
  };
  useEffect(() => {
    if (turn?.kind === "show") {
      showEvidence(turn, shown.selection.filter);
    } else if (turn?.reveal.pause) {
      showPause(turn.reveal.pause);
    } else if (turn) {
      setTab(turn.reveal.tab);
    }
  }, [turn]);

  return (
    <>
      <Toolbar {...{ selecting, costs }} onWhole={showWhole} />
      {selecting.durationMs > 0 && hasTimeline && (
        <>
          <Timeline
            selecting={selecting}
            shown={inView}
            show={setInView}
            height={timelineHeight}
            onPause={showPause}
            onEvents={showEvents}
            onStarved={showStarved}
            onBlock={showBlock}
          />
          <Splitter label="Height of the timeline" axis="y" onResize={setTimelineHeight} />
        </>
      )}
      <div class="tab-bar">
        {tab && <TabBar {...{ tabs, tab, badges }} onChange={setTab} />}
        {selecting.durationMs > 0 && (
          <button
            class="fold"
            aria-label="Timeline"
            aria-expanded={hasTimeline}
            title={hasTimeline ? "Hide the timeline" : "Show the timeline"}
            onClick={() => setHasTimeline(!hasTimeline)}
          />
        )}
      </div>
      <div class="tab" role="tabpanel" aria-labelledby={`tab-${tab ?? ""}`}>
        {tab === "findings" && (
          <FindingsTab {...{ selecting, findings, costs }} onEvidence={(finding) => showEvidence(finding, finding.filter)} />
        )}
        {tab === "flame" && <FlameTab key={graphKey} selecting={selecting} />}
        {tab === "requests" && starvation && <StarvationNote {...{ selecting, starvation }} />}
        {tab === "requests" && <RequestsTab selecting={selecting} />}
        {tab === "blocks" && <BlocksTab selecting={selecting} />}
        {tab === "compare" && <CompareTab key={graphKey} selecting={selecting} />}
        {tab === "gc" && <GcTab selecting={selecting} pause={pause} onPause={showPause} />}
        {tab === "io" && <IoTab selecting={selecting} />}
        {tab === "events" && <EventsTab selecting={selecting} />}
        {tab === "notes" && <NotesTab selecting={selecting} />}
      </div>
    </>
  );
}

const root = document.getElementById("view") ?? document.body;
let shown: Shown | undefined;
let turn: Turn | undefined;

connect((message) => {
  if (message.kind === "status") {
    render(
      <Empty title={message.title}>
        <p>{message.message}</p>
      </Empty>,
      root,
    );
    return;
  }
  if (message.kind === "trace") {
    // A turn names a GC or a finding of one recording.
    turn = shown && shown.trace.traceId !== message.shown.trace.traceId ? undefined : turn;
    shown = message.shown;
  } else if (message.kind !== "reply") {
    turn = message;
  }
  render(shown && <TraceView key={shown.trace.traceId} shown={shown} turn={turn} />, root);
});
