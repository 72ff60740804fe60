/** The filters that the trace view and the commands both make. */
import type { Filter, OpenedTrace } from "./protocol";

const LATENCY = "latency";

/** A request's work is on whichever threads, and is mostly waiting, which the default metric does not show. */
export function choosingRequests(
  { metrics }: OpenedTrace,
  filter: Filter,
  route: string | null,
  request: number | null,
): Filter {
  if (route === null && request === null) {
    return { route, request };
  }
  const [metric, isFirstChoice] = [filter.metric ?? null, (filter.route ?? filter.request ?? null) === null];
  const isDefault = metric === null || (isFirstChoice && metric === metrics[0]?.id);
  const leadsOn = isDefault && metrics.some(({ id }) => id === LATENCY);
  return { route, request, thread: null, metric: leadsOn ? LATENCY : metric };
}

/** A baseline follows the selection's metric and route. */
export function asBaseline(filter: Filter): Filter {
  return { ...filter, metric: null, route: null, request: null };
}
