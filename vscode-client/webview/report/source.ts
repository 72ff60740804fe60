/** The costly lines of source, with their costs. */
import type { Excerpt } from "./contents.generated";
import { element, sentence } from "./elements";

export interface SourceView {
  section: HTMLElement | null;
  /** The line at a `path:line`, if the report holds it. */
  lineAt: (place: string) => HTMLElement | undefined;
}

export function sourceView(excerpts: Excerpt[], marked: string | null): SourceView {
  const rows = new Map<string, HTMLElement>();
  const told = new Set<string | null>();
  const hottest = Math.max(...excerpts.flatMap(({ lines }) => lines.map(({ share }) => share)));
  const excerpt = ({ path, caveat, lines }: Excerpt) => {
    const shown = lines.flatMap(({ number, source, lens, label, share }, at) => {
      const place = `${path}:${number}`;
      const row = element(
        "div",
        place === marked ? "line marked" : "line",
        element("span", "number", String(number)),
        element("span", "cost", label),
        element("span", "text", source),
      );
      row.style.setProperty("--heat", String(Math.sqrt(share / (hottest || 1))));
      row.tabIndex = -1;
      rows.set(place, rows.get(place) ?? row);
      const indent = /^ */.exec(source)?.[0] ?? "";
      return [
        at > 0 && lines[at - 1]?.number !== number - 1 && element("div", "skipped"),
        lens && element("div", "line lens", element("span", "text", indent, element("span", "", lens))),
        row,
      ];
    });
    const isNew = !told.has(caveat);
    told.add(caveat);
    return element(
      "div",
      "file",
      element("h3", "", path),
      isNew && caveat && element("p", "muted", ...sentence(caveat)),
      element("div", "excerpts", element("div", "", ...shown)),
    );
  };
  const section = element("section", "source", element("h2", "", "Hot source"), ...excerpts.map(excerpt));
  return { section: excerpts.length ? section : null, lineAt: (place) => rows.get(place) };
}
