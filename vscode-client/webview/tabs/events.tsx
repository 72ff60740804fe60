/** The application's own events. Choosing the start or the stop of a span selects its range. */
import { useState } from "preact/hooks";
import { printable } from "../../src/text";
import { formatCount, formatMoment, formatMs, UNKNOWN } from "../format";
import { useKept, useOrder, useQuery } from "../host";
import type { AppEvent, Params } from "../../src/server/protocol";
import type { Selecting } from "../selection";
import { Split } from "../splitter";
import { Column, Table } from "../table";
import { Breakable, Empty, Remedy, Search } from "../widgets";

const PAGE = 200;

type Sort = NonNullable<Params<"events">["sort"]>;

const COLUMNS: Column<AppEvent, Sort>[] = [
  {
    title: "At",
    sort: "time",
    width: 76,
    isFigure: true,
    isAscending: true,
    cell: ({ timeMs }) => formatMoment(timeMs, 0.1),
  },
  { title: "Event", sort: "name", share: 0.35, cell: ({ name }) => name },
  { title: "Span", sort: "span", width: 70, isFigure: true, cell: ({ span }) => span && formatMs(span.durationMs) },
  { title: "Thread", sort: "thread", width: 64, isFigure: true, isAscending: true, cell: ({ tid }) => tid },
  { title: "Fields", share: 0.65, isOneLine: true, cell: ({ text }) => <span class="muted">{text}</span> },
];

function Fields({ event }: { event: AppEvent }) {
  const facts = { Provider: event.provider, Process: event.pid ?? UNKNOWN, Thread: event.tid ?? UNKNOWN };
  const list = (fields: Record<string, unknown>) => (
    <dl>
      {Object.entries(fields).map(([name, value]) => [
        <dt class="title">{printable(name)}</dt>,
        <dd>{printable(typeof value === "string" ? value : JSON.stringify(value))}</dd>,
      ])}
    </dl>
  );
  return (
    <section class="details" tabIndex={0} aria-label="Fields">
      <h2>
        <Breakable text={event.name} />
      </h2>
      {list(facts)}
      {event.text && <h3>Fields</h3>}
      {event.fields ? (
        list(event.fields)
      ) : (
        <p class="muted">The trace does not describe this event's fields.</p>
      )}
    </section>
  );
}

export function EventsTab({ selecting: { listFilter: filter, pick } }: { selecting: Selecting }) {
  const [search, setSearch] = useKept("eventSearch", "");
  const [kind, setKind] = useKept<{ provider: string; name: string } | null>("eventKind", null);
  const [chosen, setChosen] = useKept<number | null>("event", null);
  const [paging, setPaging] = useState({ question: "", offsets: [0] });
  const { order, sorting } = useOrder<Sort>("eventOrder", "time");
  const question = JSON.stringify([filter, search, kind, order]);
  const offsets = paging.question === question ? paging.offsets : [0];
  const { data, error, isBusy } = useQuery("events", {
    filter,
    search,
    ...kind,
    ...order,
    offset: offsets.at(-1),
    limit: PAGE,
  });
  if (!data) {
    return error ? <Empty title={error} /> : null;
  }
  if (!data.count && !search && !kind && !isBusy) {
    return (
      <Empty title="No application events">
        <p>
          <Remedy text={data.label} />
        </p>
      </Empty>
    );
  }
  const { events, kinds, nextOffset } = data;
  const event = events.find(({ id }) => id === chosen);
  const detailed = event ?? events[0];
  const kindAt = kinds.findIndex(({ provider, name }) => provider === kind?.provider && name === kind.name);
  return (
    <>
      <div class="bar">
        <Search label="Search events" text={search} onChange={setSearch} />
        <select
          aria-label="Kind of event"
          value={kind && kindAt < 0 ? "chosen" : kindAt}
          onChange={({ currentTarget }) => {
            const found = kinds[Number(currentTarget.value)];
            setKind(found ? { provider: found.provider, name: found.name } : null);
          }}
        >
          <option value={-1}>All events</option>
          {kind && kindAt < 0 && <option value="chosen">{printable(kind.name)} (0)</option>}
          {kinds.map(({ provider, name, count }, row) => (
            <option value={row}>{printable(`${name} · ${provider} (${formatCount(count)})`)}</option>
          ))}
        </select>
        <span class="muted">{data.label}</span>
        <span class="spacer" />
        {(offsets.length > 1 || nextOffset !== null) && (
          <>
            {formatCount(data.offset + 1)} to {formatCount(data.offset + events.length)}
            <button
              disabled={offsets.length === 1}
              onClick={() => setPaging({ question, offsets: offsets.slice(0, -1) })}
            >
              Previous
            </button>
            <button
              disabled={nextOffset === null || isBusy}
              onClick={() => setPaging({ question, offsets: [...offsets, nextOffset ?? 0] })}
            >
              Next
            </button>
          </>
        )}
      </div>
      <Split name="events" share="70%">
        <Table
          label="Events"
          columns={COLUMNS}
          rows={events}
          {...sorting}
          hint={({ text }) => text}
          listing={`${question} ${data.offset}`}
          isBusy={isBusy}
          isSelected={(row) => row === event}
          onSelect={({ id, span }) => {
            setChosen(id);
            if (span && span.endMs > span.startMs) {
              pick([span.startMs, span.endMs]);
            }
          }}
        >
          {events.length === 0 && "No event matches."}
        </Table>
        {detailed && <Fields event={detailed} />}
      </Split>
    </>
  );
}
