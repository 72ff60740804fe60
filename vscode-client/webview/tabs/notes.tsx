/** What the recording holds, what it lacks, and how to record that. */
import { formatCount, formatMs } from "../format";
import type { Selecting } from "../selection";
import { NoteList } from "../widgets";

export function NotesTab({ selecting: { trace } }: { selecting: Selecting }) {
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
        {trace.notes.length === 0 && <p class="muted">Nothing to note about this trace.</p>}
        <NoteList notes={trace.notes} />
      </section>
      <section>
        <h2>Recording</h2>
        <dl class="facts">{facts.map(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>
      </section>
    </div>
  );
}
