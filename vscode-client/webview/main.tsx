/** The trace view: a toolbar, the timeline and the tabs, all on one selection. */
import { render } from "preact";
import { useEffect } from "preact/hooks";
import type { Pause } from "../src/server/protocol";
import type { Reveal, Shown, Tab } from "../src/view/messages";
import { FlameTab } from "./flame/flameTab";
import { connect, useKept } from "./host";
import { Range, rangeFields, useSelection } from "./selection";
import { Splitter } from "./splitter";
import { CompareTab } from "./tabs/compare";
import { EventsTab } from "./tabs/events";
import { GcTab } from "./tabs/gc";
import { IoTab } from "./tabs/io";
import { NotesTab } from "./tabs/notes";
import { SHORTEST_MS, Timeline } from "./timeline/timeline";
import { Toolbar } from "./toolbar";
import { Empty } from "./widgets";
import { handleKey } from "./windowing";
import "./styles/base.css";
import "./styles/charts.css";
import "./styles/tabs.css";

const TABS: [Tab, string][] = [
  ["flame", "Flame graph"],
  ["compare", "Compare"],
  ["gc", "GC"],
  ["io", "File I/O"],
  ["events", "Events"],
  ["notes", "Notes"],
];

function TabBar({ tab, noteCount, onChange }: { tab: Tab; noteCount: number; onChange: (tab: Tab) => void }) {
  const step = (by: number) => () => {
    const [next] = TABS.at((TABS.findIndex(([id]) => id === tab) + by) % TABS.length) ?? [tab];
    onChange(next);
    document.getElementById(`tab-${next}`)?.focus();
  };
  return (
    <nav role="tablist" onKeyDown={(event) => handleKey(event, { ArrowLeft: step(-1), ArrowRight: step(1) })}>
      {TABS.map(([id, title]) => (
        <button
          id={`tab-${id}`}
          role="tab"
          aria-selected={id === tab}
          tabIndex={id === tab ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {title}
          {id === "notes" && noteCount > 0 && <span class="badge">{noteCount}</span>}
        </button>
      ))}
    </nav>
  );
}

function TraceView({ shown, reveal }: { shown: Shown; reveal: Reveal | undefined }) {
  const selecting = useSelection(shown);
  const { metrics, processes } = shown.trace;
  const firstTab = metrics.length ? "flame" : processes.some(({ gcs }) => gcs) ? "gc" : "notes";
  const [tab, setTab] = useKept<Tab>("tab", firstTab);
  const [pause, setPause] = useKept<Pause | null>("pause", null);
  const [timelineHeight, setTimelineHeight] = useKept<number | null>("timelineHeight", null);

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
  useEffect(() => {
    if (reveal?.pause) {
      showPause(reveal.pause);
    } else if (reveal) {
      setTab(reveal.tab);
    }
  }, [reveal]);

  return (
    <>
      <Toolbar selecting={selecting} onWhole={showWhole} />
      {selecting.durationMs > 0 && (
        <>
          <Timeline
            selecting={selecting}
            shown={inView}
            show={setInView}
            height={timelineHeight}
            onPause={showPause}
            onEvents={showEvents}
          />
          <Splitter label="Height of the timeline" axis="y" onResize={setTimelineHeight} />
        </>
      )}
      <TabBar tab={tab} noteCount={shown.trace.notes.length} onChange={setTab} />
      <div class="tab" role="tabpanel" aria-labelledby={`tab-${tab}`}>
        {tab === "flame" && <FlameTab selecting={selecting} />}
        {tab === "compare" && <CompareTab selecting={selecting} />}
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
let reveal: Reveal | undefined;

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
  shown = message.kind === "trace" ? message.shown : shown;
  reveal = message.kind === "reveal" ? message.reveal : reveal;
  render(shown && <TraceView key={shown.trace.traceId} shown={shown} reveal={reveal} />, root);
});
