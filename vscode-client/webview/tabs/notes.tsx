/** What the recording holds, what it lacks, and how to record that. */
import { formatCount, formatMs } from "../format";
import { useQuery } from "../host";
import type { Selecting } from "../selection";
import { NoteList, Remedy } from "../widgets";

export function NotesTab({ selecting: { trace } }: { selecting: Selecting }) {
  const { data: health } = useQuery("health", {});
  const facts = [
    ["File", trace.path],
    ["Format", trace.format],
    ["Length", formatMs(trace.durationMs)],
    ["Events", formatCount(trace.events)],
    ["Lost events", formatCount(trace.lostEvents)],
    ["Processes", formatCount(trace.processes.length)],
    ["Metrics", trace.metrics.map((metric) => metric.label).join(", ") || "none"],
  ];
  return (
    <div class="prose" tabIndex={0}>
      <section>
        <h2>Notes</h2>
        <p class="sentence">{trace.health.summary}</p>
        <NoteList notes={trace.notes} />
        <h3>What this trace can tell</h3>
        {health?.answers.map(({ available, label }) => (
          <p class={available ? "answer" : "answer lacking muted"}>
            <Remedy text={label} />
          </p>
        ))}
      </section>
      <section>
        <h2>Recording</h2>
        <dl class="facts">{facts.map(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>
      </section>
    </div>
  );
}
