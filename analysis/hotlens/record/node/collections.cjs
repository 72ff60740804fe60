// Logs each GC. An observer tells when it was, and GCProfiler its heap sizes; formats/v8log/recorded_gcs.py
// pairs them. The observer hears nothing until the event loop comes round, so the last may have no time.
"use strict";

const { PerformanceObserver } = require("perf_hooks");
const { GCProfiler } = require("v8");
const { hrtimeUs, onBeat } = require("./heartbeat.cjs");
const note = require("./log_note.cjs");

module.exports = () => {
  let timed = [];
  const take = (entries) => {
    for (const { startTime, duration, detail } of entries) {
      timed.push([hrtimeUs(startTime), Math.round(1000 * duration), detail.kind, detail.flags]);
    }
  };
  const observer = new PerformanceObserver((list) => take(list.getEntries()));
  let profiler = new GCProfiler();
  observer.observe({ type: "gc" });
  profiler.start();

  onBeat((isLast) => {
    take(observer.takeRecords());
    if (!timed.length && !isLast) return;
    const sized = [];
    const ending = profiler;
    profiler = new GCProfiler();
    if (!isLast) profiler.start(); // first, since reading the report may set off a GC
    const report = ending.stop();
    for (const { gcType, cost, beforeGC, afterGC } of report.statistics) {
      sized.push([gcType, Math.round(cost), beforeGC.heapStatistics.usedHeapSize, afterGC.heapStatistics.usedHeapSize]);
    }
    note("gcs", { timed, sized });
    timed = [];
  });
};
