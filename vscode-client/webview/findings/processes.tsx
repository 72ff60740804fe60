/** Where a trace of a whole machine spent its cost. A click narrows the selection, and the findings, to a process. */
import type { ProcessCost } from "../../src/server/protocol";
import { choosingProcess, processName } from "../controls";
import type { Selecting } from "../selection";
import { Meter } from "../widgets";

const MOST_PROCESSES = 6;

export function BusiestProcesses({ selecting, costs }: { selecting: Selecting; costs: ProcessCost[] }) {
  const { trace, filter, select } = selecting;
  const metric = trace.metrics.find(({ id }) => id === filter.metric) ?? trace.metrics[0];
  const [busiest] = costs;
  if (!metric || !busiest || costs.length < 2) {
    return null;
  }
  return (
    <div class="processes" role="group" aria-label="Busiest processes">
      <h3>Processes by {metric.label}, in the whole trace</h3>
      {costs.slice(0, MOST_PROCESSES).map((each) => {
        const isChosen = String(filter.process) === String(each.pid);
        return (
          <button
            aria-pressed={isChosen}
            title={processName(each)}
            onClick={() => select(choosingProcess(isChosen ? null : each.pid))}
          >
            <Meter share={each.value / busiest.value}>
              <span class="title">{processName(each)}</span>
              {each.label}
            </Meter>
          </button>
        );
      })}
    </div>
  );
}
