// The events of awaits.cjs and requests.cjs, written to the log in batches. formats/v8log/task_notes.py
// describes them. Nothing is kept of an event once it is written: what it made carries its number.
"use strict";

const vm = require("vm");
const { hrtimeUs, onBeat } = require("./heartbeat.cjs");
const note = require("./log_note.cjs");

const VERSION = 1;
const NONE = -1;
const FIELDS = 4;
const EVENTS_IN_NOTE = 4096;
const MOST_REMEMBERED = 50000;
const DEEPEST = 100;

const KINDS = "PROMISE AWAIT THEN JOIN CALLBACK TICK DUE SETTLE RESUME RUN END REQUEST RESPONSE CALL ANSWER ARRIVAL";
const Kind = Object.fromEntries(KINDS.split(" ").map((name, number) => [name, number]));

const events = new Int32Array(FIELDS * EVENTS_IN_NOTE);
let [written, count, startUs] = [0, 0, hrtimeUs()];
let lastUs = startUs;

// Numbers the rows of a table, and forgets them when they are many. One that comes again is written again.
class Table {
  known = new Map();
  fresh = [];
  size = 0;

  add(key, row) {
    if (this.known.size >= MOST_REMEMBERED) this.known.clear();
    this.known.set(key, this.size);
    this.fresh.push(row);
    return this.size++;
  }

  numberOf(key, row = key) {
    return this.known.get(key) ?? this.add(key, row);
  }
}

const [texts, frames, stacks] = [new Table(), new Table(), new Table()];

function write() {
  if (!count) return;
  const batch = { version: VERSION, first: written, startUs, events: events.subarray(0, FIELDS * count).join(" ") };
  note("tasks", { ...batch, texts: texts.fresh, frames: frames.fresh.join(" "), stacks: stacks.fresh.join(" ") });
  for (const table of [texts, frames, stacks]) table.fresh = [];
  [written, count, startUs] = [written + count, 0, lastUs];
}

// Returns the event's number. `subject` is that of an earlier one.
function log(kind, subject = NONE, detail = NONE) {
  if (count === EVENTS_IN_NOTE) write();
  const at = FIELDS * count;
  const nowUs = kind === Kind.PROMISE ? lastUs : hrtimeUs();
  events[at] = kind;
  events[at + 1] = nowUs - lastUs;
  events[at + 2] = subject === NONE ? 0 : written + count - subject;
  events[at + 3] = detail + 1;
  lastUs = nowUs;
  return written + count++;
}

// In a context of its own, since the program's Error has its own limit and may map stacks to their sources.
const callSites = vm.runInNewContext(
  `Error.stackTraceLimit = ${DEEPEST};
  Error.prepareStackTrace = (_, sites) => sites;
  (function callSites(above) { const holder = {}; Error.captureStackTrace(holder, above); return holder.stack; })`,
  {},
  { filename: __filename + "#context" },
);

// The stack of the sites that have a script, without the awaiters that V8 appends.
function stackOf(sites) {
  let stack = NONE;
  for (let at = sites.length - 1; at >= 0; at--) {
    const file = sites[at].getFileName();
    if (!file || sites[at].isAsync()) continue;
    const [script, position] = [texts.numberOf(file), sites[at].getPosition()];
    const place = script * 2 ** 30 + position;
    const frame = frames.known.get(place) ?? frames.add(place, `${script} ${position}`);
    const call = (stack + 1) * 2 ** 24 + frame;
    stack = stacks.known.get(call) ?? stacks.add(call, `${stack} ${frame}`);
  }
  return stack;
}

// A private field on another's object is the one mark that neither reflection nor console.log shows.
class Adopted {
  constructor(object) {
    return object;
  }
}

class Numbered extends Adopted {
  #event = NONE;

  static mark(object, event) {
    (#event in object ? object : new Numbered(object)).#event = event;
  }

  static eventOf(object) {
    return #event in object ? object.#event : NONE;
  }
}

// An exception in a hook would end the program.
const guarded = (hook) => (first, second, third, fourth) => {
  try {
    hook(first, second, third, fourth);
  } catch (_) {
    // Only this event is lost.
  }
};

onBeat(write);

const { mark, eventOf } = Numbered;
module.exports = { Kind, NONE, callSites, eventOf, guarded, log, mark, stackOf, texts, write };
