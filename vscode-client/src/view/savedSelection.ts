/** Carries a trace's selection and baseline over a reload of the window. */
import { openTrace } from "../server/opening";
import { SELECT, TraceId } from "../server/protocol";
import { Server } from "../server/server";
import { SavedSelection } from "./messages";

export function saveSelection(server: Server, traceId: TraceId): SavedSelection | undefined {
  const selection = server.selectionOf(traceId);
  if (!selection) {
    return undefined;
  }
  const { filter, baseline } = selection;
  const path = server.state.traces.find((trace) => trace.traceId === baseline?.traceId)?.path;
  return {
    filter,
    baseline: baseline && path ? { path, filter: baseline.filter, basis: baseline.basis } : undefined,
  };
}

export async function restoreSelection(
  server: Server,
  traceId: TraceId,
  saved: SavedSelection,
): Promise<void> {
  const { filter, baseline } = saved;
  await server.request(SELECT, { traceId, filter });
  if (baseline) {
    const known = server.state.traces.find((trace) => trace.path === baseline.path);
    const baselineId = (known ?? (await openTrace(server, baseline.path))).traceId;
    await server.request(SELECT, {
      traceId,
      baselineId,
      baselineFilter: baseline.filter,
      basis: baseline.basis,
    });
  }
}
