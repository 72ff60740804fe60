import { assert, expect, test } from "vitest";
import { paletteOf } from "../webview/flame/colors";
import { changeOf, deepestOn, figuresOf, framesOf, matchesOf, pathOf } from "../webview/flame/frames";
import { briefNamesOf, overloadsOf, spellingsOf } from "../webview/flame/overloads";

/** main calls save and load, and load calls main again. The rows are not in the order of drawing. */
function graph(moreFrames = {}, moreFunctions = {}) {
  const reply = {
    label: "9 ms",
    legend: ["store"],
    frames: {
      parent: [-1, 0, 1, 1, 2],
      function: [-1, 0, 1, 2, 0],
      depth: [0, 1, 2, 2, 3],
      start: [0, 0, 3, 0, 3],
      total: [9, 9, 6, 3, 2],
      self: [0, 0, 4, 3, 2],
      share: ["100%", "100%", "67%", "33%", "22%"],
      leftOut: [0, 0, 0, 0, 0],
      ...moreFrames,
    },
    functions: {
      id: [0, 7, 8],
      name: ["main", "load", "save"],
      module: [0, 0, 1],
      legend: [-1, -1, 0],
      own: [1, 1, 0],
      ...moreFunctions,
    },
  };
  const frames = framesOf(reply as unknown as Parameters<typeof framesOf>[0]);
  const [root] = frames;
  assert(root);
  return { root, frames };
}

test("the root holds all, and children run from left to right", () => {
  const { root } = graph();
  expect(root).toMatchObject({ id: null, name: "All · 9 ms", parent: undefined, total: 9 });
  expect(root.children[0]?.children).toMatchObject([
    { id: 8, name: "save", module: 1, isOwn: false, start: 0, total: 3 },
    { id: 7, name: "load", module: 0, isOwn: true, start: 3, total: 6 },
  ]);
});

test("a path names each frame, even under recursion", () => {
  const { root, frames } = graph();
  expect(frames.map(pathOf)).toEqual([[], [0], [0, 7], [0, 8], [0, 7, 0]]);
  expect(frames.map((frame) => frames.indexOf(deepestOn(root, pathOf(frame))))).toEqual([0, 1, 2, 3, 4]);
});

test("a path that the graph lacks leads as far as it can", () => {
  expect(pathOf(deepestOn(graph().root, [0, 99, 7]))).toEqual([0]);
});

test("without a search no frame matches or fails to", () => {
  expect(graph().root.children[0]?.isMatch).toBeUndefined();
  const { frames } = graph({}, { matches: [0, 1, 0] });
  expect(frames.map(({ isMatch }) => isMatch)).toEqual([false, false, true, false, false]);
});

test("a change is worded with how far it can be trusted", () => {
  expect(changeOf(graph().root)).toBeUndefined();
  const { frames } = graph({
    before: [9, 6, 5, 0, null],
    change: [0, 0.5, 0.2, null, null],
    significant: [0, 1, 0, 1, 0],
  });
  expect(frames.map(changeOf)).toEqual([
    "same as baseline",
    "+50% vs baseline",
    "+20% vs baseline (within noise)",
    "not in baseline",
    "unknown",
  ]);
});

test("a frame's figures name a self cost only if it has one", () => {
  const figures = graph().frames.map((frame) => figuresOf(frame, "ms"));
  expect(figures.slice(1, 3)).toEqual(["100% · 9.0 ms", "67% · 6.0 ms · 4.0 ms self"]);
});

test("matches come heaviest first, and a recursion is one", () => {
  expect(matchesOf(graph({ total: [9, 9, 3, 6, 2] }, { matches: [1, 1, 1] }).frames).map(pathOf)).toEqual([
    [0],
    [0, 8],
    [0, 7],
  ]);
});

test("the modules of a legend never share a colour", () => {
  for (const prefix of "abcdefgh") {
    expect(paletteOf(["1", "2", "3", "4", "5", "6"].map((name) => prefix + name)).sort()).toEqual([
      0, 1, 2, 3, 4, 5,
    ]);
  }
});

test("every spelling of an overload keeps what tells it from the others", () => {
  const overloads = overloadsOf([
    "Cart.Append(int, long)",
    "Cart.Append(int, string)",
    "Cart.Clear()",
    "Cart.Clear()",
    "(idle)",
  ]);
  expect([...overloads.keys()]).toEqual(["Cart.Append(int, long)", "Cart.Append(int, string)"]);
  const overload = overloads.get("Cart.Append(int, long)");
  assert(overload);
  expect([...spellingsOf(overload)]).toEqual([
    "Append(int, long)",
    "Append(…, long)",
    "Appe…(…, long)",
    "App…(…, long)",
    "Ap…(…, long)",
    "(…, long)",
  ]);
});

test("a name loses its type only if it stays distinct", () => {
  const names = ["Cart.Add()", "Routing.Invoke()", "Logging.Invoke()", "clr!?"];
  expect(briefNamesOf(names)).toEqual(["Add()", ...names.slice(1)]);
});
