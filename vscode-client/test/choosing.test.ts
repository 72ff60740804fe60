import { expect, test } from "vitest";
import { choosingRequests } from "../src/server/choosing";
import type { Filter, OpenedTrace } from "../src/server/protocol";

const traceOf = (...ids: string[]) => ({ metrics: ids.map((id) => ({ id })) }) as OpenedTrace;

test.each<[string, Filter, string]>([
  ["the default metric gives way", {}, "latency"],
  ["also where it was chosen by name", { metric: "cpu" }, "latency"],
  ["another metric stays", { metric: "alloc" }, "alloc"],
  ["and so does one that was chosen for a route", { metric: "cpu", route: "/b" }, "cpu"],
])("choosing a route: %s", (_, filter, metric) => {
  const change = choosingRequests(traceOf("cpu", "alloc", "latency"), { ...filter, thread: 7 }, "/a", null);
  expect(change).toEqual({ route: "/a", request: null, thread: null, metric });
});

test("a trace without latency keeps its metric, and so does clearing", () => {
  expect(choosingRequests(traceOf("cpu"), {}, null, 3).metric).toBeNull();
  expect(choosingRequests(traceOf("cpu", "latency"), {}, null, null)).toEqual({ route: null, request: null });
});
