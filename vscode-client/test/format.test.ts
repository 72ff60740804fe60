import { expect, test } from "vitest";
import { formatChange, formatMoment, formatValue, parseMoment } from "../webview/format";

test.each([
  [null, "ms", "unknown"],
  [0, "ms", "0 ms"],
  [0.009, "ms", "<0.01 ms"],
  [0.125, "ms", "0.12 ms"],
  [0.996, "ms", "1.0 ms"],
  [99.96, "ms", "100 ms"],
  [999.5, "ms", "1.0 s"],
  [999, "bytes", "999 B"],
  [999_499, "bytes", "999 KB"],
  [999_500, "bytes", "1.0 MB"],
  [5e15, "bytes", "5,000 TB"],
  [1, "exceptions", "1 exception"],
  [1200, "exceptions", "1,200 exceptions"],
])("%s %s reads %j", (value, unit, text) => {
  expect(formatValue(value, unit)).toBe(text);
});

test.each([
  [0, "0%"],
  [0.0001, "+0.1%"],
  [0.25, "+25%"],
  [-0.999, "-99%"],
  [-1, "-100%"],
])("a change of %s reads %j: only no change is 0, and only all is 100", (change, text) => {
  expect(formatChange(change)).toBe(text);
});

test("a moment has the decimals that tell it from the next", () => {
  const texts = [5000, 100, 1, 0.01].map((stepMs) => formatMoment(1234.5678, stepMs));
  expect(texts).toEqual(["1 s", "1.2 s", "1.235 s", "1.23457 s"]);
});

test.each([
  ["1.001", 1001],
  [" .5 S ", 500],
  ["12.25ms", 12.25],
  ["0", 0],
  ["  ", null],
  ["-1", NaN],
  ["1,5", NaN],
  ["2 min", NaN],
])("the typed moment %j is %s ms", (text, ms) => {
  expect(parseMoment(text)).toBe(ms);
});
