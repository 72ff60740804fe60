/** The verdict on a thread pool that starved, with the lines that held its threads. */
import type { Filter, Starvation } from "../../src/server/protocol";
import { request } from "../host";
import type { Selecting } from "../selection";
import { openSource, SourceLink } from "../sourceLink";
import { Remedy } from "../widgets";

/** The summary words the first. */
const MOST_LINES = 3;

export function starvationFilter({ listFilter: { process, fromMs, toMs } }: Selecting): Filter {
  return { process, fromMs, toMs };
}

export function StarvationNote({ selecting, starvation }: { selecting: Selecting; starvation: Starvation }) {
  const { fromMs, toMs, metric, process } = starvation.filter;
  const showEvidence = () =>
    selecting.pick([fromMs, toMs], {
      metric,
      thread: null,
      route: null,
      request: null,
      ...(selecting.trace.processes.length > 1 && { process }),
    });
  const open = (row: number) => () => {
    const again = request("pool", { filter: starvationFilter(selecting) });
    openSource(again.then((fresh) => fresh.starvation?.lines[row]?.location));
  };
  return (
    <section class="note warning starvation" aria-label="Thread-pool starvation">
      {starvation.summary}
      <div class="links">
        <SourceLink location={starvation.lines[0]?.location ?? null} onOpen={open(0)} />
        <button class="link" onClick={showEvidence}>
          Select this stretch
        </button>
      </div>
      {starvation.lines.slice(1, MOST_LINES).map(({ label, location }, row) => (
        <div>
          <SourceLink location={location} onOpen={open(row + 1)} /> <span class="muted">{label}</span>
        </div>
      ))}
      <details>
        <summary>What to do</summary>
        {starvation.advice.map((advice) => (
          <p>
            <Remedy text={advice} />
          </p>
        ))}
      </details>
    </section>
  );
}
