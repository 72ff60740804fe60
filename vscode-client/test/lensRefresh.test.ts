import { beforeEach, expect, test, vi } from "vitest";
import type { TextDocument } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { LensRefresh } from "../src/server/lensRefresh";
import { window } from "./vscode";

const [SOURCE, OTHER_SOURCE, NOTES] = [{}, {}, {}] as [TextDocument, TextDocument, TextDocument];
const fire = vi.fn();
const provider = { onDidChangeCodeLensEmitter: { fire } };
const client = {
  getFeature: () => ({
    getProvider: (document: TextDocument) => (document === NOTES ? undefined : provider),
  }),
} as unknown as LanguageClient;

beforeEach(() => {
  vi.useFakeTimers();
});

function refreshing(...shown: TextDocument[]): LensRefresh {
  window.visibleTextEditors = shown.map((document) => ({ document }));
  const refresh = new LensRefresh();
  refresh.start(client);
  return refresh;
}

function refreshesInAll(): number {
  vi.runAllTimers();
  return fire.mock.calls.length;
}

test("one refresh is enough when every editor with lenses asks", () => {
  const refresh = refreshing(SOURCE, OTHER_SOURCE, NOTES);
  refresh.onAsked(SOURCE);
  refresh.onAsked(OTHER_SOURCE);
  expect(refreshesInAll()).toBe(1);
});

test("it is repeated until both editors of one document have asked", () => {
  const refresh = refreshing(SOURCE, SOURCE);
  refresh.onAsked(SOURCE);
  vi.advanceTimersToNextTimer();
  refresh.onAsked(SOURCE);
  refresh.onAsked(SOURCE);
  expect(refreshesInAll()).toBe(2);
});

test("it gives up on an editor that never asks", () => {
  refreshing(SOURCE);
  expect(refreshesInAll()).toBe(5);
});

test("having asked before a new refresh does not count", () => {
  const refresh = refreshing(SOURCE);
  refresh.onAsked(SOURCE);
  refresh.start(client);
  expect(refreshesInAll()).toBe(1 + 5);
});
