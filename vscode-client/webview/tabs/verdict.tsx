/** Why a pause was as long as it was, over a chart of what each heap's thread did meanwhile. */
import { scaleLinear } from "d3-scale";
import { useState } from "preact/hooks";
import type { Filter, PauseHeap, Pause } from "../../src/server/protocol";
import { Canvas } from "../canvas";
import { formatMs } from "../format";
import { useQuery } from "../host";
import { Empty, Legend, Point, Remedy, Tooltip } from "../widgets";
import { Stack } from "./stack";

const STATES: Record<string, [color: string, text: string] | undefined> = {
  working: ["working", "Working"],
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

function stateOf(state: string): [color: string, text: string] {
  return STATES[state] ?? ["noise", "Unknown"];
}

function HeapChart({ heaps, slowest }: { heaps: PauseHeap[]; slowest: number | null }) {
  const [pointed, setPointed] = useState<{ at: Point; text: string } | null>(null);
  const spans = heaps.flatMap((heap) => heap.spans);
  const from = spans.reduce((least, { startMs }) => Math.min(least, startMs), Infinity);
  const to = spans.reduce((most, { endMs }) => Math.max(most, endMs), -Infinity);
  const legend = new Map(spans.map(({ state }) => stateOf(state)));
  const figures = FIGURES.filter(
    ([, field]) => field !== "blockedMs" || heaps.some(({ blockedMs }) => blockedMs),
  );
  const point = (heap: PauseHeap, event: PointerEvent) => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const ms = scaleLinear([box.left, box.right], [from, to])(event.clientX);
    const span = heap.spans.find(({ startMs, endMs }) => startMs <= ms && ms < endMs);
    const facts = span && [stateOf(span.state)[1], formatMs(span.endMs - span.startMs), span.stage];
    setPointed(facts ? { at: event, text: facts.filter(Boolean).join(" · ") } : null);
  };
  return (
    <>
      <table class="heaps">
        <thead>
          <tr>
            <th>Heap</th>
            <th>{spans.length > 0 && `Over ${formatMs(to - from)}`}</th>
            {figures.map(([title]) => (
              <th class="figure">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {heaps.map((heap) => (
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

export function VerdictPane({ pause, filter }: { pause: Pause | null; filter: Filter }) {
  const number = pause?.number ?? null;
  const process = pause?.pid ?? filter.process;
  // A pause between GCs has no number, and is found by its time.
  const around = pause && { fromMs: pause.startMs - 0.001, toMs: pause.startMs + 0.001 };
  const params = pause && (number === null ? { filter: { process, ...around } } : { number, filter: { process } });
  const { data, error, isBusy } = useQuery("explainPause", params);
  if (!pause) {
    return <Empty title="Choose a pause to see why it took so long" />;
  }
  if (number === null && error) {
    return (
      <Empty title="This pause has no verdict">
        <p>The trace does not tell what the collector did. Its range is selected in the other tabs.</p>
      </Empty>
    );
  }
  if (!data) {
    return error ? <Empty title={error} /> : null;
  }
  return (
    <section class="details verdict" tabIndex={0} aria-label="Verdict" aria-busy={isBusy}>
      <h2>{data.title}</h2>
      <p class="sentence">{data.summary}</p>
      {data.heaps.length > 0 && <HeapChart heaps={data.heaps} slowest={data.slowestHeap} />}
      {data.advice.length > 0 && <h3>What to do</h3>}
      {data.advice.map((advice) => (
        // Advice that is no remedy may name a process, which must show as written.
        <p>{data.unknowns.some(({ remedy }) => remedy === advice) ? <Remedy text={advice} /> : advice}</p>
      ))}
      {data.culprits.length > 0 && <h3>Who held it up</h3>}
      {data.culprits.map(({ label, stack }) => (
        <Stack key={label} label={label} frames={stack} />
      ))}
      {data.blocks.length > 0 && <h3>Where GC threads were blocked</h3>}
      {data.blocks.slice(0, MOST_WAITS).map(({ label, stack }) => (
        <Stack key={label} label={label} frames={stack} />
      ))}
      {data.unknowns.length > 0 && <h3>What the trace cannot tell</h3>}
      {data.unknowns.map(({ message, remedy }) => (
        <p>
          {message} <span class="muted">{!data.advice.includes(remedy) && <Remedy text={remedy} />}</span>
        </p>
      ))}
    </section>
  );
}
