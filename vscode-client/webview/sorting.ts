/** The order of a table's rows. */

export interface Order<Sort extends string = string> {
  sort: Sort;
  reverse: boolean;
}

/** Nothing stands for what is unknown. */
export type SortKey = number | string | null | undefined;

const ALPHABET = new Intl.Collator("en", { numeric: true });

/** What lacks a key comes last either way, and ties keep their order. */
export function sortedBy<Row>(rows: Row[], keyOf: (row: Row) => SortKey, isAscending: boolean): Row[] {
  return rows.toSorted((first, second) => {
    const [a, b] = [keyOf(first) ?? null, keyOf(second) ?? null];
    if (a === null || b === null || a === b) {
      return Number(a === null) - Number(b === null);
    }
    const order = typeof a === "number" && typeof b === "number" ? a - b : ALPHABET.compare(String(a), String(b));
    return isAscending ? order : -order;
  });
}
