import { expect, test } from "vitest";
import { sortedBy } from "../webview/sorting";
import { pauseColor } from "../webview/timeline/gcLanes";

test("what is unknown comes last in either direction, and zero is not unknown", () => {
  const figures = [null, 2, 0, undefined, 10];
  const sorted = (isAscending: boolean) =>
    sortedBy(figures.map((ms) => ({ ms })), ({ ms }) => ms, isAscending).map(({ ms }) => ms);
  expect(sorted(true)).toEqual([0, 2, 10, null, undefined]);
  expect(sorted(false)).toEqual([10, 2, 0, null, undefined]);
});

test("lines of one file are in the order of their numbers", () => {
  expect(sortedBy(["b.cs:1", "A.cs:10", "A.cs:9"], String, true)).toEqual(["A.cs:9", "A.cs:10", "b.cs:1"]);
});

test("a pause's colour tells its length", () => {
  expect([0, 4.9, 5, 20].map(pauseColor)).toEqual(["short-pause", "short-pause", "medium-pause", "long-pause"]);
});
