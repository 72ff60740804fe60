import { expect, test, vi } from "vitest";
import type { LogOutputChannel, Memento } from "vscode";
import { SetupError } from "../src/failures";
import { openTrace } from "../src/server/opening";
import { OpenTraces } from "../src/server/openTraces";
import { OpenedTrace, recordingOf } from "../src/server/protocol";
import { offerRestart } from "../src/server/recovery";
import type { Server } from "../src/server/server";
import { CancellationError, log, window } from "./vscode";

vi.mock("../src/server/opening", () => ({ openTrace: vi.fn() }));

const BASELINE = { path: "/old", filter: { fromMs: 5 }, basis: "rate" };
const SAVED = [
  { path: "/old", filter: { metric: "wall" }, baseline: null },
  { path: "/new", filter: { process: 7 }, baseline: BASELINE },
];
const channel = log as unknown as LogOutputChannel;

/** A window that finds `saved`. Its server numbers traces from 1, and refuses the paths in `failures`. */
function windowWith(saved: object[], failures: Record<string, Error> = {}) {
  const selections = new Map<number, object>();
  const listeners: (() => void)[] = [];
  const server = {
    isRunning: true,
    state: { traces: [] as { path: string; traceId: number }[], active: { traceId: 1 } },
    onDidChange: (listener: () => void) => listeners.push(listener),
    selectionOf: (traceId: number) => selections.get(traceId),
    request: vi.fn<(method: unknown, params: object) => Promise<void>>(() => Promise.resolve()),
  };
  const announce = () => listeners.forEach((listener) => listener());
  vi.mocked(openTrace).mockImplementation((_, path) => {
    if (failures[path]) {
      return Promise.reject(failures[path]);
    }
    const trace = { path, traceId: server.state.traces.length + 1 };
    server.state.traces.push(trace);
    announce();
    return Promise.resolve(trace as unknown as Awaited<ReturnType<typeof openTrace>>);
  });
  const update = vi.fn((_: string, value: object[]) => (saved = value));
  const memento = { get: () => saved, update } as unknown as Memento;
  const traces = new OpenTraces(server as unknown as Server, memento, channel);
  const selected = () => server.request.mock.calls.map(([, params]) => params);
  return { traces, server, selections, announce, update, selected };
}

test("traces are saved by path with their selections, the active one last", () => {
  const { traces, server, selections, announce } = windowWith([]);
  server.state.traces.push({ path: "/new", traceId: 1 }, { path: "/old", traceId: 2 });
  selections.set(1, { filter: { process: 7 }, baseline: { ...BASELINE, traceId: 2 } });
  selections.set(2, { filter: { metric: "wall" }, baseline: null });
  announce();
  expect(traces.saved).toEqual(SAVED);
});

test("a crash leaves what was saved", () => {
  const { traces, server, announce } = windowWith(SAVED);
  server.isRunning = false;
  announce();
  expect(traces.saved).toEqual(SAVED);
});

test("restoring selects under the new ids, and saves only when it is done", async () => {
  const { traces, update, selected } = windowWith(SAVED);
  await traces.restore();
  expect(selected()).toEqual([
    { traceId: 1 },
    { traceId: 1, filter: { metric: "wall" } },
    { traceId: 2 },
    { traceId: 2, filter: { process: 7 } },
    { traceId: 2, baselineId: 1, baselineFilter: { fromMs: 5 }, basis: "rate" },
  ]);
  expect(update).toHaveBeenCalledOnce();
});

test("a file that is gone is reported, forgotten and no baseline", async () => {
  const { traces, selected } = windowWith(SAVED, { "/old": new Error("No such file") });
  await traces.restore();
  expect(window.showErrorMessage).toHaveBeenCalledExactlyOnceWith("No such file", "Show Log");
  expect(selected()).toEqual([{ traceId: 1 }, { traceId: 1, filter: { process: 7 } }]);
  expect(traces.saved.map(({ path }) => path)).toEqual(["/new"]);
});

test.each<[string, Error, string[][]]>([
  ["cancelling", new CancellationError(), []],
  ["a failed setup", new SetupError("No Python"), [["No Python", "Show Log", "Open Settings"]]],
])("after %s no further trace is tried", async (_, failure, messages) => {
  await windowWith(SAVED, { "/old": failure }).traces.restore();
  expect(openTrace).toHaveBeenCalledOnce();
  expect(window.showErrorMessage.mock.calls).toEqual(messages);
});

test("a filter that does not fit the file any more costs only itself", async () => {
  const { traces, server, selected } = windowWith(SAVED);
  server.request.mockImplementation((_, params) =>
    "filter" in params ? Promise.reject(new Error("No process 7")) : Promise.resolve(),
  );
  await traces.restore();
  expect(selected().at(-1)).toMatchObject({ traceId: 2, baselineId: 1 });
  expect(log.warn).toHaveBeenCalledWith("The selection was not restored: No process 7");
});

test.each([
  ["the same recording", recordingOf({} as OpenedTrace), 12],
  ["a new recording", recordingOf({ events: 7 } as OpenedTrace), null],
])("in %s the route is restored, and the request only if it is its own", async (_, recording, request) => {
  const { traces, selected } = windowWith([{ path: "/new", recording, filter: { route: "/a", request: 12 } }]);
  await traces.restore();
  expect(selected().at(-1)).toEqual({ traceId: 1, filter: { route: "/a", request } });
});

test("after a crash, the offer to restart outlasts a look at the log", async () => {
  window.showErrorMessage.mockResolvedValueOnce("Show Log").mockResolvedValueOnce("Restart");
  const { traces, server } = windowWith(SAVED);
  await offerRestart(traces, channel);
  expect(log.show).toHaveBeenCalledOnce();
  expect(server.state.traces.map(({ path }) => path)).toEqual(["/old", "/new"]);
});
