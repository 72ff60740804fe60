/** What is wrong, worst first: each finding with its line, what to try, and the way to its evidence. */
import type { Filter, Finding, OpenedTrace, ProcessCost, Report } from "../../src/server/protocol";
import { printable } from "../../src/text";
import { formatMoment } from "../format";
import { request } from "../host";
import { isSamePart, partOf, Selecting } from "../selection";
import { openSource } from "../sourceLink";
import { Breakable, Empty, Remedy } from "../widgets";
import { BusiestProcesses } from "./processes";
import { Findings, isEvidenceOf } from "./useFindings";

const KINDS: Record<Finding["kind"], string> = {
  "hot-code": "Hot code",
  "slow-await": "Slow awaits",
  "thread-pool-starvation": "Thread-pool starvation",
  "event-loop-block": "Event-loop blocks",
  "lock-contention": "Lock contention",
  "gc-pause": "GC pauses",
  allocation: "Allocation",
  "growing-heap": "A growing heap",
  exceptions: "Exceptions",
  "file-io": "File I/O",
  startup: "Start-up",
  regression: "Regressions",
  recording: "The recording",
};

function partLabel({ processes, durationMs }: OpenedTrace, part: Filter): string {
  const { process = null, thread = null, route = null, request = null, fromMs = null, toMs = null } = part;
  const name = processes.find(({ pid }) => String(pid) === String(process))?.name;
  const words = [
    process !== null && (name ? `${name} (${process})` : `process ${printable(String(process))}`),
    thread !== null && `thread ${thread}`,
    route !== null && `route ${printable(route)}`,
    request !== null && `request ${request}`,
    (fromMs ?? toMs) !== null && `${formatMoment(fromMs ?? 0)} to ${formatMoment(toMs ?? durationMs ?? 0)}`,
  ];
  return words.filter(Boolean).join(", ") || "the whole trace";
}

function PartLine({ selecting, findings: { part, lookIn } }: { selecting: Selecting; findings: Findings }) {
  const { trace, filter } = selecting;
  const { process = null } = part;
  const everywhere = trace.processes.length > 1 ? "all processes" : "the whole trace";
  const wider = isSamePart(part, { process }) ? {} : { process };
  return (
    <p class="part">
      {!isSamePart(part, {}) && (
        <button class="link" onClick={() => lookIn(wider)}>
          Look in {"process" in wider && process !== null ? "all of this process" : everywhere}
        </button>
      )}
      {!isSamePart(part, filter) && !isSamePart(wider, filter) && (
        <button class="link" onClick={() => lookIn(filter)}>
          Look in the selection: {partLabel(trace, filter)}
        </button>
      )}
    </p>
  );
}

interface CardProps {
  finding: Finding;
  isShown: boolean;
  onOpen: () => void;
  onEvidence: () => void;
  onClear: (() => void) | null;
}

function Card({ finding, isShown, onOpen, onEvidence, onClear }: CardProps) {
  const { title, summary, advice, location, place, kind } = finding;
  return (
    <li class={`finding ${kind}`} aria-current={isShown}>
      <h2>
        <Breakable text={title} />
      </h2>
      <p>{summary}</p>
      <p>
        <b>Try:</b> <Remedy text={advice} />
      </p>
      <div class="actions">
        <button onClick={onEvidence}>Show evidence</button>
        {location && (
          <button class="link source" title={finding.function?.name} onClick={onOpen}>
            {printable(place ?? "Open the source")}
          </button>
        )}
        {isShown && onClear && (
          <span class="muted">
            Its evidence is selected.{" "}
            <button class="link" onClick={onClear}>
              Clear
            </button>
          </span>
        )}
      </div>
    </li>
  );
}

function Coverage({ report: { findings, checked, unknown } }: { report: Report }) {
  return (
    <section aria-label="What was checked">
      {checked.length > 0 && <h3>Checked</h3>}
      <ul class="checked">
        {checked.map((kind) => {
          const count = findings.filter((finding) => finding.kind === kind).length;
          return (
            <li class={count ? "answer found" : "answer"}>
              {KINDS[kind]} {count > 0 && <span class="muted">{count} found</span>}
            </li>
          );
        })}
      </ul>
      {unknown.length > 0 && <h3>What this trace cannot tell</h3>}
      {unknown.map((text) => (
        <p class="answer lacking muted">
          <Remedy text={text} />
        </p>
      ))}
    </section>
  );
}

interface Props {
  selecting: Selecting;
  findings: Findings;
  costs: ProcessCost[];
  onEvidence: (finding: Finding) => void;
}

export function FindingsTab({ selecting, findings, costs, onEvidence }: Props) {
  const { data, error, isBusy, part } = findings;
  if (!data) {
    return (
      <Empty title={error ?? "Looking for what is wrong…"}>{error && <PartLine {...{ selecting, findings }} />}</Empty>
    );
  }
  // Edits since the report move its lines.
  const open = ({ title, location }: Finding) => {
    const fresh = request("report", { filter: part });
    openSource(fresh.then((again) => again.findings.find((each) => each.title === title)?.location ?? location));
  };
  const clear = isSamePart(part, selecting.filter) ? null : () => selecting.replace(partOf(part));
  return (
    <div class="prose findings" tabIndex={0} aria-busy={isBusy}>
      <section aria-label="Findings">
        <BusiestProcesses {...{ selecting, costs }} />
        <p class={data.findings.length ? "sentence" : "sentence name"}>{data.summary}</p>
        <PartLine {...{ selecting, findings }} />
        <ol>
          {data.findings.map((finding) => (
            <Card
              finding={finding}
              isShown={clear !== null && isEvidenceOf(finding, selecting)}
              onOpen={() => open(finding)}
              onEvidence={() => onEvidence(finding)}
              onClear={clear}
            />
          ))}
        </ol>
      </section>
      <Coverage report={data} />
    </div>
  );
}
