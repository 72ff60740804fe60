/** The findings, and the part of the trace that they are of. That part does not follow the selection, since
 * showing one finding's evidence would then hide the others. Only a process that the user chooses moves it. */
import { useEffect } from "preact/hooks";
import type { Filter, Finding, Report } from "../../src/server/protocol";
import { Answer, useKept, useQuery } from "../host";
import { isSamePart, partOf, Selecting } from "../selection";

export interface Findings extends Answer<Report> {
  part: Filter;
  lookIn: (part: Filter) => void;
}

export function isEvidenceOf(finding: Finding, { filter, trace }: Selecting): boolean {
  const metricOf = ({ metric }: Filter) => metric ?? trace.metrics[0]?.id;
  return isSamePart(finding.filter, filter) && metricOf(finding.filter) === metricOf(filter);
}

export function useFindings(selecting: Selecting): Findings {
  const { filter, baseline } = selecting.selection;
  const { process } = filter;
  const [kept, keep] = useKept("findingsPart", { part: partOf({ process }), process });
  const answer = useQuery("report", { filter: kept.part }, baseline && [baseline.traceId, baseline.filter, baseline.basis]);
  useEffect(() => {
    // Evidence may also be selected from outside the page, as from the side bar.
    const isEvidence =
      process !== null &&
      process !== selecting.chosenProcess &&
      answer.data?.findings.some((finding) => isEvidenceOf(finding, selecting));
    keep({ part: process === kept.process || isEvidence ? kept.part : partOf({ process }), process });
  }, [process]);
  return { ...answer, part: kept.part, lookIn: (part) => keep({ part: partOf(part), process }) };
}
