/** The functions or groups that changed, under the search and the grouping of the graph beside them. */
import type { ChangeFields, Params } from "../../src/server/protocol";
import { BASES } from "../../src/view/messages";
import type { Listing } from "../flame/flameTab";
import type { Look } from "../flame/look";
import { formatChange, formatCount, formatValue, UNKNOWN } from "../format";
import { keptValue, post, useOrder, useQuery } from "../host";
import type { Selecting } from "../selection";
import { Table } from "../table";
import { trend } from "./routeChanges";

type Sort = NonNullable<Params<"diff">["sort"]>;

const LIMIT = 200;

function shortLabel({ before, after, change, significant }: ChangeFields): string {
  if (before === null || after === null || (change === null && before > 0)) {
    return UNKNOWN;
  }
  const text = change === null ? "new" : formatChange(change);
  return significant ? text : `${text} (noise)`;
}

export function ChangeTable({ selecting, listing }: { selecting: Selecting; listing: Listing }) {
  const { filter, selection } = selecting;
  const { search, group, chosen, onChoose } = listing;
  const onlyMine = (keptValue("look") as Look | undefined)?.onlyMine ?? false;
  const { order, sorting } = useOrder<Sort>("changeOrder", "significance");
  const asked = { search, group, onlyMine, ...order };
  const { data, error, isBusy } = useQuery("diff", { filter, ...asked, limit: LIMIT }, selection.baseline);
  const { functions: rows = [], functionCount: count = 0, unit = null } = data ?? {};
  const scale = data?.scale ?? 1;
  // Where another basis may be the right one, a bare "Change" would claim too much.
  const named = data?.otherBasis ? BASES.find(({ basis }) => basis === data.basis) : undefined;
  return (
    <Table
      label="Changes"
      columns={[
        { title: group.charAt(0).toUpperCase() + group.slice(1), sort: "name", cell: (row) => row.shortName },
        {
          title: scale === 1 ? "Before" : `Before × ${String(Number(scale.toPrecision(2)))}`,
          sort: "before",
          width: 62,
          isFigure: true,
          cell: (row) => formatValue(row.scaledBefore, unit),
        },
        { title: "After", sort: "after", width: 62, isFigure: true, cell: (row) => formatValue(row.after, unit) },
        {
          title: named?.label ?? "Change",
          sort: "change",
          width: 70,
          isFigure: true,
          cell: (row) => <span class={trend(row)}>{shortLabel(row)}</span>,
        },
      ]}
      {...{ rows, isBusy, ...sorting }}
      // A third click brings back the order that no header stands for.
      onSort={(sort, reverse) => sorting.onSort(sort === order.sort && !reverse ? "significance" : sort, reverse)}
      listing={JSON.stringify(asked)}
      hint={({ name, label }) => `${name}\n${label}`}
      isSelected={({ id }) => id !== null && id === chosen}
      onSelect={({ id }) => id !== null && onChoose(id)}
      onOpen={({ id }) => id !== null && group === "function" && post({ kind: "source", params: { function: id } })}
    >
      {error}
      {data && count === 0 && "Nothing matches."}
      {count > rows.length && `${rows.length} of ${formatCount(count)}. Search or sort to find the others.`}
    </Table>
  );
}
