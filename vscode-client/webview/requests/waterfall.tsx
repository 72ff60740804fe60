/** One request from its start to its end: each step is a bar on one time axis, and leads to its line. */
import { scaleLinear } from "d3-scale";
import { useState } from "preact/hooks";
import type { Filter, WaterfallStep } from "../../src/server/protocol";
import { printable } from "../../src/text";
import { formatCount, formatMoment, formatMs } from "../format";
import { request, useQuery } from "../host";
import { openSource, placeOf, SourceLink } from "../sourceLink";
import { Table } from "../table";
import { Breakable, Empty, Legend, Remedy } from "../widgets";
import { KINDS, partLabel, partsOf } from "./parts";

const LIMIT = 300;
const DEEPEST_INDENT = 8;
/** The labels of these say what they are. */
const SELF_EVIDENT: WaterfallStep["kind"][] = ["await", "gc", "queue"];

export function WaterfallPane({ filter, onChoose }: { filter: Filter; onChoose: (id: number) => void }) {
  const { data, error, isBusy } = useQuery("waterfall", { filter, limit: LIMIT });
  const [pointed, setPointed] = useState<WaterfallStep | null>(null);
  if (!data) {
    return error ? <Empty title={error} /> : null;
  }
  const { steps, omitted } = data;
  const { id, route, path, startMs, durationMs } = data.request;
  const isChosen = filter.request === id;
  const percent = scaleLinear([startMs, startMs + durationMs], [0, 100]).clamp(true);
  const open = (step: WaterfallStep) => {
    // The hints on its line are to be of this request.
    if (!isChosen) {
      onChoose(id);
    }
    const again = request("waterfall", { filter: { ...filter, request: id }, limit: LIMIT });
    openSource(again.then((fresh) => fresh.steps[steps.indexOf(step)]?.location));
  };
  const bar = ({ kind, pieces }: WaterfallStep) => (
    <div class="track pieces">
      {pieces.map(([from = 0, ms = 0]) => (
        <i
          style={{
            left: `min(${percent(from)}%, 100% - 2px)`,
            width: `${percent(from + ms) - percent(from)}%`,
            background: `var(--${KINDS[kind][0]})`,
          }}
        />
      ))}
    </div>
  );
  const name = ({ depth, kind, label, count }: WaterfallStep) => (
    <span class="step" style={{ paddingLeft: `${10 * Math.min(depth, DEEPEST_INDENT)}px` }}>
      {!SELF_EVIDENT.includes(kind) && label !== KINDS[kind][1] && <span class="muted">{KINDS[kind][1]} </span>}
      <Breakable text={printable(label)} />
      {count > 1 && <span class="muted"> × {formatCount(count)}</span>}
    </span>
  );
  return (
    <section class="waterfall" aria-label="Waterfall" aria-busy={isBusy}>
      <div class="lead">
        <h2>
          {isChosen ? `Request ${id}` : "The slowest"}: <Breakable text={path ?? printable(route)} /> ·{" "}
          {formatMs(durationMs)} <span class="muted">at {formatMoment(startMs)}</span>
        </h2>
        <Legend items={partsOf(data.request).map((part) => [part.color, partLabel(part)])} />
      </div>
      <Table
        label="Steps"
        columns={[
          { title: "Step", cell: name, share: 0.66, sortKey: (step) => step.label },
          {
            title: `Over ${formatMs(durationMs)}`,
            cell: bar,
            share: 0.34,
            isOneLine: true,
            sortKey: (step) => step.startMs,
          },
          {
            title: "Time",
            width: 58,
            isFigure: true,
            sortKey: (step) => step.durationMs,
            cell: (step) => formatMs(step.durationMs),
          },
          {
            title: "Line",
            width: 80,
            sortKey: (step) => placeOf(step.location),
            cell: (step) => <SourceLink location={step.location} onOpen={() => open(step)} isInTable />,
          },
        ]}
        rows={steps}
        excerpt={omitted > 0 && `the ${steps.length} longest steps`}
        listing={String(id)}
        hint={(step) => `${printable(step.label)}\n${formatMs(Math.max(0, step.startMs - startMs))} after the start`}
        isSelected={(step) => step === pointed}
        onSelect={setPointed}
        onOpen={(step) => step.location && open(step)}
      >
        {omitted > 0 && `${formatCount(omitted)} shorter ${omitted === 1 ? "step is" : "steps are"} not shown. `}
        {data.remedy && <Remedy text={data.remedy} />}
      </Table>
    </section>
  );
}
