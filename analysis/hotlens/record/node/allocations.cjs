// Samples this thread's allocations, and notes them in its log. formats/v8log/allocations.py reads them.
// V8 collects all garbage before it hands them over, so that is done seldom: at the thread's end, when the
// recorder asks, and before the samples take much memory.
"use strict";

const fs = require("fs");
const { Session } = require("inspector");
const path = require("path");
const { threadId } = require("worker_threads");
const note = require("./log_note.cjs");

const SAMPLING = {
  samplingInterval: 512 * 1024,
  includeObjectsCollectedByMajorGC: true,
  includeObjectsCollectedByMinorGC: true,
};
const FIRST_V8_WITH_COLLECTED = 11;
const POLL_MS = 250;
const POLLS_BETWEEN_NOTES = 2400; // ten minutes

// Parents first: [parent's row, script id, name, line, column, bytes, samples].
function rowsOf({ head, samples }) {
  const counts = new Map();
  for (const { nodeId } of samples) counts.set(nodeId, (counts.get(nodeId) || 0) + 1);
  const queue = head.children.map((node) => [-1, node]);
  const rows = [];
  for (const [parent, { callFrame, selfSize, id, children }] of queue) {
    const { scriptId, functionName, lineNumber, columnNumber } = callFrame;
    for (const child of children) queue.push([rows.length, child]);
    const place = [Math.max(lineNumber + 1, 0), Math.max(columnNumber + 1, 0)];
    rows.push([parent, Number(scriptId), functionName, ...place, selfSize, counts.get(id) || 0]);
  }
  return rows;
}

const quietly = (step) => () => {
  try {
    step();
  } catch (_) {
    // The program must run all the same.
  }
};

module.exports = ({ scratch, keepSampling }) => {
  if (parseInt(process.versions.v8) < FIRST_V8_WITH_COLLECTED) return;
  // V8 has one sampler, and the program's own use of it comes first.
  if (`${process.execArgv} ${process.env.NODE_OPTIONS}`.includes("--heap-prof")) return;
  const session = new Session();
  const marker = path.join(scratch, `${process.pid}-${threadId}`);
  let polls = 0;

  function start() {
    session.post("HeapProfiler.startSampling", SAMPLING);
    note("allocations-start", null);
  }

  // A session on its own thread answers at once.
  function stop() {
    note("allocations-stop", null);
    session.post("HeapProfiler.stopSampling", (error, result) => {
      note("allocations", error ? [] : rowsOf(result.profile));
    });
  }

  const finish = quietly(() => {
    clearInterval(timer);
    process.removeListener("exit", finish);
    quietly(() => fs.renameSync(`${marker}.sampling`, `${marker}.writing`))();
    stop();
    session.disconnect();
    fs.unlinkSync(`${marker}.writing`);
  });

  const poll = quietly(() => {
    if (!fs.existsSync(keepSampling)) return finish();
    if (++polls % POLLS_BETWEEN_NOTES) return;
    stop();
    start();
  });

  session.connect();
  fs.writeFileSync(`${marker}.sampling`, "");
  const timer = setInterval(poll, POLL_MS).unref();
  process.on("exit", finish);
  start();
};
