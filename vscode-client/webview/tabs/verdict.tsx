/** Why a pause was as long as it was, over a chart of what each heap's thread did meanwhile. */
import { scaleLinear } from "d3-scale";
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import type { Culprit, Filter, HeapBlock, Pause, PauseHeap, PauseVerdict } from "../../src/server/protocol";
import { Canvas } from "../canvas";
import { formatMs } from "../format";
import { useQuery } from "../host";
import { Order, sortedBy } from "../sorting";
import { pauseColor } from "../timeline/gcLanes";
import { Empty, Legend, Point, Remedy, Tooltip } from "../widgets";
import { Stack } from "./stack";

const STATES: Record<string, [color: string, text: string] | undefined> = {
  working: ["samples", "Working"],
  "single-threaded": ["alone", "Working alone"],
  restarting: ["alone", "Working alone"],
  waiting: ["waiting", "Waiting for other heaps"],
  waking: ["waiting", "Waiting for other heaps"],
  blocked: ["blocked", "Blocked"],
  stolen: ["stolen", "CPU stolen"],
  suspending: ["heap", "Suspending"],
};

const FIGURES = [
  ["Working", "workingMs"],
  ["Waiting", "waitingMs"],
  ["Blocked", "blockedMs"],
  ["Stolen", "stolenMs"],
] as const;
const MOST_WAITS = 5;
const MOST_STAGES = 3;

function stateOf(state: string): [color: string, text: string] {
  return STATES[state] ?? ["noise", "Unknown"];
}

function HeapChart({ verdict: { heaps, stages, slowestHeap: slowest } }: { verdict: PauseVerdict }) {
  const [pointed, setPointed] = useState<{ at: Point; text: string } | null>(null);
  const spans = heaps.flatMap((heap) => heap.spans);
  const from = spans.reduce((least, { startMs }) => Math.min(least, startMs), Infinity);
  const to = spans.reduce((most, { endMs }) => Math.max(most, endMs), -Infinity);
  const legend = new Map(spans.map(({ state }) => stateOf(state)));
  const [order, setOrder] = useState<Order<(typeof FIGURES)[number][1] | "heap">>({ sort: "heap", reverse: false });
  const isAscending = (order.sort === "heap") !== order.reverse;
  const heading = (title: string, sort: typeof order.sort) => (
    <th
      class={sort === "heap" ? undefined : "figure"}
      aria-sort={sort === order.sort ? (isAscending ? "ascending" : "descending") : undefined}
    >
      <button onClick={() => setOrder({ sort, reverse: sort === order.sort && !order.reverse })}>{title}</button>
    </th>
  );
  const figures = FIGURES.filter(
    ([, field]) => field !== "blockedMs" || heaps.some(({ blockedMs }) => blockedMs),
  );
  const point = (heap: PauseHeap, event: PointerEvent) => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const ms = scaleLinear([box.left, box.right], [from, to])(event.clientX);
    const span = heap.spans.find(({ startMs, endMs }) => startMs <= ms && ms < endMs);
    const stage = stages.find((each) => each.stage === span?.stage)?.label;
    const facts = span && [stateOf(span.state)[1], formatMs(span.endMs - span.startMs), stage];
    setPointed(facts ? { at: event, text: facts.filter(Boolean).join(" · ") } : null);
  };
  return (
    <>
      <table class="heaps">
        <thead>
          <tr>
            {heading("Heap", "heap")}
            <th>{spans.length > 0 && `Over ${formatMs(to - from)}`}</th>
            {figures.map(([title, field]) => heading(title, field))}
          </tr>
        </thead>
        <tbody>
          {sortedBy(heaps, (heap) => heap[order.sort], isAscending).map((heap) => (
            <tr
              class={heap.heap === slowest ? "name" : undefined}
              title={heap.heap === slowest ? "The slowest heap" : undefined}
            >
              <td>{heap.heap}</td>
              <td>
                <div onPointerMove={(event) => point(heap, event)} onPointerLeave={() => setPointed(null)}>
                  <Canvas
                    inputs={[heap]}
                    draw={({ pen, theme, width, height }) => {
                      const x = scaleLinear([from, to], [0, width]);
                      for (const { startMs, endMs, state } of heap.spans) {
                        pen.fillStyle = theme.color(stateOf(state)[0]);
                        pen.fillRect(x(startMs), 0, x(endMs) - x(startMs) + 0.3, height);
                      }
                    }}
                  />
                </div>
              </td>
              {figures.map(([, field]) => (
                <td class="figure">{formatMs(heap[field])}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <p>
        <Legend items={[...legend]} />
      </p>
      {pointed && <Tooltip at={pointed.at}>{pointed.text}</Tooltip>}
    </>
  );
}

function suspectsOf({ culprits, blocks }: PauseVerdict) {
  return [
    { title: "Who held it up", causes: ["stolen-cpu", "suspension"], stacks: culprits },
    { title: "Where GC threads were blocked", causes: ["blocked"], stacks: blocks.slice(0, MOST_WAITS) },
  ];
}

/** A blocked thread's own stack is the runtime's. The one that woke it shows whose lock it was. */
function stackOf(suspect: Culprit | HeapBlock) {
  const waker = "readiedBy" in suspect ? suspect.readiedBy : null;
  return (
    <Fragment key={suspect.label}>
      {waker?.stack && (
        <Stack label={`The wait was ended by ${waker.label}, in:`} frames={waker.stack} marked={waker.function?.id} />
      )}
      <Stack label={suspect.label} frames={suspect.stack} marked={suspect.function?.id} />
    </Fragment>
  );
}

export function VerdictPane({ pause, filter }: { pause: Pause | null; filter: Filter }) {
  const number = pause?.number ?? null;
  const process = pause?.pid ?? filter.process;
  // A pause between GCs has no number, and is found by its time.
  const around = pause && { fromMs: pause.startMs - 0.001, toMs: pause.startMs + 0.001 };
  const params = pause && (number === null ? { filter: { process, ...around } } : { number, filter: { process } });
  const { data, error, isBusy } = useQuery("explainPause", params ?? { filter });
  if (pause && number === null && error) {
    return (
      <Empty title="This pause has no verdict">
        <p>The trace does not tell what the collector did. Its range is selected in the other tabs.</p>
      </Empty>
    );
  }
  if (!data) {
    return error ? <Empty title={error} /> : null;
  }
  const suspects = suspectsOf(data);
  const cause = suspects.find(({ causes, stacks }) => causes.includes(data.cause) && stacks.length);
  const stages = sortedBy(data.stages, ({ durationMs }) => durationMs, false)
    .filter(({ durationMs }) => durationMs)
    .slice(0, MOST_STAGES);
  return (
    <section class="details verdict" tabIndex={0} aria-label="Verdict" aria-busy={isBusy}>
      <h2 style={{ "--length": `var(--${pauseColor(data.pauseMs ?? 0)})` }}>
        {!pause && "The longest: "}
        {data.title}
      </h2>
      <p class="sentence">{data.summary}</p>
      {cause && <h3>{cause.title}</h3>}
      {cause?.stacks.slice(0, 1).map(stackOf)}
      {data.heaps.length > 0 && <HeapChart verdict={data} />}
      {data.advice.length > 0 && <h3>What to do</h3>}
      {data.advice.map((advice) => (
        // Advice that is no remedy may name a process, which must show as written.
        <p>{data.unknowns.some(({ remedy }) => remedy === advice) ? <Remedy text={advice} /> : advice}</p>
      ))}
      {stages.length > 0 && <h3>Longest stages</h3>}
      {stages.map(({ label, durationMs }) => (
        <div class="stage">
          <span class="figure">{formatMs(durationMs)}</span> {label}
        </div>
      ))}
      {suspects.map((each) => {
        const stacks = each.stacks.slice(each === cause ? 1 : 0);
        return stacks.length > 0 && [<h3>{each === cause ? "Others" : each.title}</h3>, stacks.map(stackOf)];
      })}
      {data.unknowns.length > 0 && <h3>What the trace cannot tell</h3>}
      {data.unknowns.map(({ message, remedy }) => (
        <p>
          {message} <span class="muted">{!data.advice.includes(remedy) && <Remedy text={remedy} />}</span>
        </p>
      ))}
    </section>
  );
}
