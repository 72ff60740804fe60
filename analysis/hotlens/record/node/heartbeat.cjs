// Logs when the event loop came round. Samples alone cannot tell one long callback from many short ones.
// Other scripts write what they have gathered at each beat, so that a kill loses next to nothing.
"use strict";

const note = require("./log_note.cjs");

const BEAT_MS = 25;
const BEATS_IN_NOTE = 10;

// Tests may put fakes in place of these later on.
const { performance } = require("perf_hooks");
const nowMs = performance.now.bind(performance);
// A wait for a core between the two readings makes their difference too small, so the largest is best.
const readOriginUs = () => Number(process.hrtime.bigint()) / 1000 - 1000 * nowMs();
const originUs = Math.max(...Array.from({ length: 8 }, readOriginUs));
const hrtimeUs = (ms = nowMs()) => Math.round(originUs + 1000 * ms);

const writers = [];
let beats = [];

function write(isLast) {
  for (const writer of writers) {
    try {
      writer(isLast);
    } catch (_) {
      // The program must run all the same.
    }
  }
}

function writeBeats(isLast) {
  const count = beats.length;
  if (count < BEATS_IN_NOTE && !(count && isLast)) return;
  note("beats", { timesUs: beats });
  beats = [];
}

module.exports = () => {
  writers.push(writeBeats);
  const beat = () => {
    beats.push(hrtimeUs());
    write(false);
  };
  require("timers").setInterval(beat, BEAT_MS).unref();
  process.on("exit", () => write(true));
};

module.exports.hrtimeUs = hrtimeUs;
module.exports.onBeat = (writer) => writers.push(writer);
