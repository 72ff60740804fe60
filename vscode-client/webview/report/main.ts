/** The page of `hotlens report --format html`. All that it shows is in the file, so it asks nobody. */
import type { Evidence, PageContents, SharedFinding } from "./contents.generated";
import { element, fill, hideTooltip, sentence } from "./elements";
import { flameView } from "./flame";
import { changesSection, findingCard, gaps } from "./overview";
import { followColorScheme } from "./painting";
import "./report.css";
import { sourceView } from "./source";
import { timelineView } from "./timeline";

interface Choice {
  title: string;
  evidence: Evidence | undefined;
  finding?: SharedFinding;
}

const contents = JSON.parse(document.getElementById("contents")?.textContent ?? "") as PageContents;
const { overview, evidenceOfFinding, evidenceOfChanges } = contents;
const choices: Choice[] = [
  { title: "Everything", evidence: contents.evidence[0] },
  ...overview.findings.map((finding, at) => ({
    title: `${at + 1}. ${finding.title}`,
    evidence: contents.evidence[evidenceOfFinding[at] ?? 0],
    finding,
  })),
  ...(evidenceOfChanges === null ? [] : [{ title: "Against the baseline", evidence: contents.evidence[evidenceOfChanges] }]),
];
const picker = element("select", "", ...choices.map(({ title }) => element("option", "", title)));
const drawn = element("div");
const evidenceSection = element(
  "section",
  "evidence",
  choices.length > 1 && element("label", "", element("h2", "", "Evidence"), picker),
  drawn,
);
const cards = overview.findings.map((finding, at) =>
  findingCard(finding, at + 1, () => {
    show(at + 1);
    evidenceSection.scrollIntoView();
    picker.focus({ preventScroll: true });
  }),
);

function show(chosen: number): void {
  const { evidence, finding } = choices[chosen] ?? {};
  picker.selectedIndex = chosen;
  cards.forEach((card, at) => card.classList.toggle("chosen", at + 1 === chosen));
  hideTooltip();
  if (evidence) {
    const source = sourceView(evidence.excerpts, finding?.place ?? null);
    fill(
      drawn,
      element("p", "muted selection", evidence.graph.summary),
      timelineView(evidence, finding?.gc ?? null),
      flameView(evidence, finding?.function ?? null, source.lineAt),
      source.section,
    );
  }
}

followColorScheme();
picker.addEventListener("change", () => show(picker.selectedIndex));
fill(
  document.body,
  element(
    "header",
    "",
    element("h1", "", `Performance of ${overview.trace}`),
    element("p", "muted notice", ...sentence(contents.sourceNotice)),
  ),
  element(
    "section",
    "findings",
    element("h2", "", "Findings"),
    element("p", "verdict", ...sentence(overview.summary)),
    overview.warning && element("p", "warning", ...sentence(overview.warning)),
    ...cards,
    gaps(overview.unknown, !cards.length),
  ),
  element("main", "", overview.changes && changesSection(overview.changes), evidenceSection),
);
show(0);
