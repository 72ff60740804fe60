// A log's times count from its own thread's start. V8 logs when it compiled this note, which ties them to
// the clock of process.hrtime, which all threads share.
"use strict";

const { threadId } = require("worker_threads");
const note = require("./log_note.cjs");

module.exports = () => {
  // The first is slow, and any may be kept waiting for a core.
  for (let count = 0; count < 3; count++) note("clock", { threadId, hrtimeUs: Number(process.hrtime.bigint() / BigInt(1000)) });
};
