/** The findings, and what changed since the baseline. */
import type { Changes, ChangeTable, SharedFinding } from "./contents.generated";
import { button, command, element, sentence } from "./elements";

export function findingCard(finding: SharedFinding, number: number, showEvidence: () => void): HTMLElement {
  // What is wrong with a recording cannot be seen in its graphs.
  const evidence = finding.kind !== "recording" && button("Show evidence", showEvidence);
  return element(
    "article",
    "",
    element("h3", "", `${number}. ${finding.title}`),
    finding.place && element("p", "place", finding.place),
    element("p", "", ...sentence(finding.summary)),
    element("p", "", element("b", "", "Try: "), ...sentence(finding.advice)),
    element("p", "actions", evidence, command(finding.command, "muted")),
  );
}

export function gaps(unknown: string[], isOpen: boolean): HTMLElement | null {
  const items = unknown.map((gap) => element("li", "", ...sentence(gap)));
  const title = element("summary", "", "What this trace cannot tell");
  const details = element("details", "", title, element("ul", "", ...items));
  details.open = isOpen;
  return items.length ? details : null;
}

export function changesSection({ baseline, whole, tables, remarks }: Changes): HTMLElement {
  return element(
    "section",
    "changes",
    element("h2", "", `Changes since ${baseline}`),
    whole && element("p", "", element("b", "", "The whole: "), whole),
    ...tables.map(changeTable),
    ...remarks.map((remark) => element("p", "muted", ...sentence(remark))),
  );
}

function changeTable({ subject, headings, rows, isCut }: ChangeTable): HTMLElement {
  const lines = rows.map(({ name, place, grew, cells }) =>
    element(
      "tr",
      "",
      element("td", "", name, place && element("span", "muted", ` ${place}`)),
      ...cells.map((cell, at) => element("td", at ? "" : grew ? "more" : "less", cell)),
    ),
  );
  return element(
    "table",
    "",
    isCut && element("caption", "muted", ...sentence("`hotlens diff` lists more.")),
    element("tr", "", ...[subject, ...headings].map((heading) => element("th", "", heading))),
    ...lines,
  );
}
