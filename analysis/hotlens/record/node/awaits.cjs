// Logs each promise, each wait for a promise or a callback, and when the code that waited ran again.
"use strict";

const asyncHooks = require("async_hooks");
const { isPromise } = require("util").types;
const { promiseHooks } = require("v8");
const { Kind, NONE, callSites, eventOf, guarded, log, mark, stackOf } = require("./task_log.cjs");

const JOINS = new Set(["all", "allSettled", "any", "race"]);
// These only pass work on, so their stacks are not worth their cost.
const TICKS = new Set(["TickObject", "Microtask"]);
const UNPLACED = new Set(["WRITEWRAP", "SHUTDOWNWRAP"]);
// These outlive the code that made them, and call back for whoever uses them next.
const SHARED = /^(TCP(SERVER)?WRAP|PIPE(SERVER)?WRAP|TLSWRAP|TTYWRAP|UDPWRAP|SIGNALWRAP|JSSTREAM|HTTP2SESSION|HTTPINCOMINGMESSAGE|MESSAGEPORT|WORKER|FSEVENTWRAP|STATWATCHER|DNSCHANNEL)$/;
const LONGEST_DELAY_US = 2 ** 31 - 2;

// An await has no frame of V8's above that of its function.
function kindOfWait(sites) {
  if (!sites.length) return Kind.THEN;
  if (sites[0].getFileName() || sites[0].isEval()) return sites[0].isAsync() ? Kind.THEN : Kind.AWAIT;
  const caller = sites[1];
  const isJoined = caller && !caller.getFileName() && JOINS.has(caller.getFunctionName());
  if (isJoined) return Kind.JOIN;
  return sites[0].getFunctionName() === "then" ? Kind.THEN : Kind.AWAIT;
}

const onPromise = guarded((promise, awaited) => {
  if (awaited === undefined) return mark(promise, log(Kind.PROMISE));
  const sites = callSites(onPromise);
  // Node comes between if the program has hooks too, as AsyncLocalStorage does.
  if (sites[0]?.getFileName() === "node:internal/promise_hooks") sites.shift();
  mark(promise, log(kindOfWait(sites), eventOf(awaited), stackOf(sites)));
});

const onResource = guarded((_id, type, _trigger, resource) => {
  if (type === "PROMISE" || SHARED.test(type)) return;
  // http.get goes on in a tick, and only that has the stack of its call.
  if (TICKS.has(type) && resource.callback?.name !== "onSocketNT") return mark(resource, log(Kind.TICK));
  const event = log(Kind.CALLBACK, NONE, UNPLACED.has(type) ? NONE : stackOf(callSites(onResource)));
  mark(resource, event);
  if (type === "Timeout") log(Kind.DUE, event, Math.min(1000 * Math.trunc(resource._idleTimeout), LONGEST_DELAY_US));
});

// If the program turns on async hooks of its own, they also report promises.
function onCallback(kind) {
  return guarded(() => {
    const resource = asyncHooks.executionAsyncResource();
    if (!isPromise(resource)) log(kind, kind === Kind.RUN ? eventOf(resource) : NONE);
  });
}

// Async hooks would give each promise two ids, which console.log shows. Only new Node can be told not to.
function withoutPromises(enable) {
  const { createHook } = promiseHooks;
  promiseHooks.createHook = () => () => {};
  try {
    enable();
  } finally {
    promiseHooks.createHook = createHook;
  }
}

module.exports = () => {
  promiseHooks.createHook({
    init: onPromise,
    settled: guarded((promise) => log(Kind.SETTLE, eventOf(promise))),
    before: guarded((promise) => log(Kind.RESUME, eventOf(promise))),
    after: guarded(() => log(Kind.END)),
  });
  const hooks = { init: onResource, before: onCallback(Kind.RUN), after: onCallback(Kind.END), trackPromises: false };
  withoutPromises(() => asyncHooks.createHook(hooks).enable());
};
