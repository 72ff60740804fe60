/** A table that is one stop for the Tab key. The arrow keys move in it, and the server sorts it. */
import { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { clamp, handleKey } from "./windowing";

export interface Column<Row, Sort extends string = never> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** In pixels. A figure widens its column, and text is cut. The one column without a width gets the rest. */
  width?: number;
  isFigure?: boolean;
  sort?: Sort;
}

interface Props<Row, Sort extends string> {
  label: string;
  columns: Column<Row, Sort>[];
  rows: Row[];
  isSelected?: (row: Row) => boolean;
  hint?: (row: Row) => string;
  onSelect?: (row: Row) => void;
  /** On Enter and on a double click. */
  onOpen?: (row: Row) => void;
  sort?: Sort;
  onSort?: (sort: Sort) => void;
  /** When this changes, as with a search, the table starts at its top again. */
  listing?: string;
  isBusy?: boolean;
  children?: ComponentChildren;
}

const ASCENDING = ["name", "time"];
const LEAST_TEXT_PIXELS = 90;

function cellStyle({ width, isFigure }: { width?: number; isFigure?: boolean }) {
  return isFigure ? undefined : { maxWidth: `${width ?? 0}px` };
}

export function Table<Row, Sort extends string = never>({ columns, rows, onSelect, onOpen, ...props }: Props<Row, Sort>) {
  const body = useRef<HTMLTableSectionElement>(null);
  const selected = props.isSelected ? rows.findIndex(props.isSelected) : -1;
  const shownRows = useRef(rows);
  useEffect(() => {
    // New rows may move the selected one, but only a new choice is worth scrolling to.
    if (shownRows.current === rows) {
      body.current?.rows[selected]?.scrollIntoView({ block: "nearest" });
    }
  }, [selected]);
  useEffect(() => void (shownRows.current = rows), [rows]);
  useEffect(() => body.current?.closest(".table")?.scrollTo({ top: 0 }), [props.sort, props.listing]);

  const move = (step: number) => () => {
    const row = rows[clamp(selected + step, 0, rows.length - 1)];
    if (row) {
      onSelect?.(row);
    }
  };
  const open = () => rows[selected] && onOpen?.(rows[selected]);
  const keys = {
    ArrowDown: move(1),
    ArrowUp: move(-1),
    PageDown: move(10),
    PageUp: move(-10),
    Home: move(-Infinity),
    End: move(Infinity),
    Enter: open,
  };
  const heading = ({ title, sort, width, isFigure }: Column<Row, Sort>) => {
    const order = sort && ASCENDING.includes(sort) ? "ascending" : "descending";
    return (
      <th
        class={isFigure ? "figure" : undefined}
        style={{ minWidth: `${width ?? LEAST_TEXT_PIXELS}px`, width: width ? undefined : "100%" }}
        aria-sort={sort && sort === props.sort ? order : undefined}
      >
        {sort ? <button onClick={() => props.onSort?.(sort)}>{title}</button> : title}
      </th>
    );
  };
  return (
    <div
      class="table"
      tabIndex={0}
      role="group"
      aria-label={props.label}
      aria-busy={props.isBusy}
      onKeyDown={(event) => onSelect && event.target === event.currentTarget && handleKey(event, keys)}
    >
      <table role="grid">
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody ref={body}>
          {rows.map((row, index) => (
            <tr
              aria-selected={onSelect && index === selected}
              title={props.hint?.(row)}
              onClick={() => onSelect?.(row)}
              onDblClick={() => onOpen?.(row)}
            >
              {columns.map((column) => (
                <td class={column.isFigure ? "figure" : undefined} style={cellStyle(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {props.children && <div class="footer">{props.children}</div>}
    </div>
  );
}
