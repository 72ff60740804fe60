// Writes a value into this thread's V8 log, as the text of a script that never runs.
// V8 flushes each line, so the value survives a kill. formats/v8log/recorder_notes.py reads it.
"use strict";

const { Script } = require("vm");

module.exports = (kind, value) => void new Script(`//${JSON.stringify(value)}`, { filename: `hotlens:${kind}` });
