/** A table that is one stop for the Tab key. The arrow keys move in it, and its headers sort it. */
import { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useSize } from "./canvas";
import { Order, sortedBy, SortKey } from "./sorting";
import { Breakable } from "./widgets";
import { clamp, handleKey } from "./windowing";

export interface Column<Row, Sort extends string = never> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** In pixels. A figure widens its column, and text wraps. The columns without a width get the rest. */
  width?: number;
  /** Of the rest, where several columns have no width. */
  share?: number;
  isFigure?: boolean;
  /** Cut at the column's end, for text that is shown in full elsewhere. */
  isOneLine?: boolean;
  /** Left out if the table would not fit otherwise. */
  isDetail?: boolean;
  /** The server sorts by it, so that the rows are the first of all. */
  sort?: Sort;
  /** The table sorts the rows that it has by it. */
  sortKey?: (row: Row) => SortKey;
  /** On the first click. By default text is, and figures are not. */
  isAscending?: boolean;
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
  /** If given, a second click on a header turns the order round. */
  reverse?: boolean;
  onSort?: (sort: Sort, reverse: boolean) => void;
  /** How many of the first rows stay there in any order. */
  pinned?: number;
  /** Names the rows if they are not all, as in "the 50 slowest", so that sorting them does not mislead. */
  excerpt?: string | false;
  /** When this changes, as with a search, the table starts at its top again. */
  listing?: string;
  isBusy?: boolean;
  children?: ComponentChildren;
}

/** From the roomiest: then columns are only as wide as their cells, and then details are left out. */
const FITS = ["roomy", "tight", "essential"];

function startsAscending({ isAscending, isFigure }: { isAscending?: boolean; isFigure?: boolean }): boolean {
  return isAscending ?? !isFigure;
}

/** A third click on a header brings back the order in which the rows came. */
function useOwnOrder<Row, Sort extends string>(columns: Column<Row, Sort>[], given: Row[], pinned = 0) {
  const [order, setOrder] = useState<Order | null>(null);
  const column = columns.find(({ title }) => title === order?.sort);
  const rows = useMemo(() => {
    if (!column?.sortKey) {
      return given;
    }
    const isAscending = startsAscending(column) !== order?.reverse;
    return [...given.slice(0, pinned), ...sortedBy(given.slice(pinned), column.sortKey, isAscending)];
  }, [given, order]);
  const sortBy = (sort: string) =>
    setOrder(order?.sort !== sort ? { sort, reverse: false } : order.reverse ? null : { sort, reverse: true });
  return { rows, order: column ? order : null, sortBy };
}

export function Table<Row, Sort extends string = never>({ columns, onSelect, onOpen, ...props }: Props<Row, Sort>) {
  const { rows, order, sortBy } = useOwnOrder(columns, props.rows, props.pinned);
  const body = useRef<HTMLTableSectionElement>(null);
  const selected = props.isSelected ? rows.findIndex(props.isSelected) : -1;
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  useLayoutEffect(() => {
    const table = box.current;
    FITS.find((fit) => {
      table?.setAttribute("data-fit", fit);
      return !table || table.scrollWidth <= table.clientWidth;
    });
  }, [width, rows]);
  const shownRows = useRef(rows);
  useEffect(() => {
    // New rows may move the selected one, but only a new choice or size is worth scrolling to.
    if (shownRows.current === rows) {
      body.current?.rows[selected]?.scrollIntoView({ block: "nearest" });
    }
  }, [selected, height]);
  useEffect(() => void (shownRows.current = rows), [rows]);
  useEffect(() => box.current?.scrollTo({ top: 0 }), [props.sort, props.reverse, props.listing, order]);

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
  const isSortedBy = ({ title, sort }: Column<Row, Sort>) => (sort ? sort === props.sort : title === order?.sort);
  const cellClass = (column: Column<Row, Sort>) => {
    const kind = column.isFigure ? "figure" : column.isOneLine ? "line" : "text";
    return column.isDetail && !isSortedBy(column) ? `${kind} detail` : kind;
  };
  const heading = (column: Column<Row, Sort>) => {
    const { title, sort, sortKey, width, share = 1 } = column;
    const [isSorted, isReversed] = [isSortedBy(column), (sort ? props.reverse : order?.reverse) ?? false];
    const onClick = () => (sort ? props.onSort?.(sort, isSorted && !isReversed) : sortBy(title));
    return (
      <th
        class={cellClass(column)}
        style={width ? { "--least": `${width}px` } : { width: `${100 * share}%` }}
        aria-sort={isSorted ? (startsAscending(column) === isReversed ? "descending" : "ascending") : undefined}
      >
        {(sort ?? sortKey) ? <button onClick={onClick}>{title}</button> : title}
      </th>
    );
  };
  const cell = (column: Column<Row, Sort>, row: Row) => {
    const content = column.cell(row);
    return (
      <td class={cellClass(column)}>
        {column.isFigure ? content : <div>{typeof content === "string" ? <Breakable text={content} /> : content}</div>}
      </td>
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
      {order && props.excerpt && <p class="footer excerpt">Only {props.excerpt} are sorted here.</p>}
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
              {columns.map((column) => cell(column, row))}
            </tr>
          ))}
        </tbody>
      </table>
      {props.children && <div class="footer">{props.children}</div>}
    </div>
  );
}
