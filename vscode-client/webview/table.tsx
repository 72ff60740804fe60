/** A table that is one stop for the Tab key. The arrow keys move in it, and the server sorts it. */
import { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useSize } from "./canvas";
import { clamp, handleKey } from "./windowing";

export interface Column<Row, Sort extends string = never> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** In pixels. A figure widens its column, and text is cut. The one column without a width gets the rest. */
  width?: number;
  /** Of the rest, where several columns have no width. */
  share?: number;
  isFigure?: boolean;
  /** A narrow view leaves it out. */
  isDetail?: boolean;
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
  /** On Escape. */
  onClear?: () => void;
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

function cellClass({ isFigure, isDetail }: { isFigure?: boolean; isDetail?: boolean }) {
  return [isFigure && "figure", isDetail && "detail"].filter(Boolean).join(" ") || undefined;
}

export function Table<Row, Sort extends string = never>({ columns, rows, onSelect, onOpen, ...props }: Props<Row, Sort>) {
  const body = useRef<HTMLTableSectionElement>(null);
  const selected = props.isSelected ? rows.findIndex(props.isSelected) : -1;
  const box = useRef<HTMLDivElement>(null);
  const { height } = useSize(box);
  const shownRows = useRef(rows);
  useEffect(() => {
    // New rows may move the selected one, but only a new choice or size is worth scrolling to.
    if (shownRows.current === rows) {
      body.current?.rows[selected]?.scrollIntoView({ block: "nearest" });
    }
  }, [selected, height]);
  useEffect(() => void (shownRows.current = rows), [rows]);
  useEffect(() => box.current?.scrollTo({ top: 0 }), [props.sort, props.listing]);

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
    Escape: props.onClear,
  };
  const heading = (column: Column<Row, Sort>) => {
    const { title, sort, width, share = 1 } = column;
    const order = sort && ASCENDING.includes(sort) ? "ascending" : "descending";
    return (
      <th
        class={cellClass(column)}
        style={{ minWidth: `${width ?? LEAST_TEXT_PIXELS}px`, width: width ? undefined : `${100 * share}%` }}
        aria-sort={sort && sort === props.sort ? order : undefined}
      >
        {sort ? <button onClick={() => props.onSort?.(sort)}>{title}</button> : title}
      </th>
    );
  };
  return (
    <div
      ref={box}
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
                <td class={cellClass(column)} style={cellStyle(column)}>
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
