// Loaded before the program into each Node process and worker of a recorded command. recorder.py has the plan.
// Whatever fails here, the program must run all the same, and nothing may be printed.
"use strict";

const fs = require("fs");
const path = require("path");
const threads = require("worker_threads");

function attempt(step) {
  try {
    return step();
  } catch (_) {
    return undefined;
  }
}

// They are gone once the recording is over. A worker may have an environment of its own.
function readSettings() {
  if (!threads.isMainThread) return threads.getEnvironmentData(__filename);
  const settings = JSON.parse(fs.readFileSync(path.join(process.env.HOTLENS_RECORDING, "settings.json"), "utf8"));
  attempt(() => threads.setEnvironmentData(__filename, settings));
  return settings;
}

// A log does not say which program wrote it.
function introduce(settings, role) {
  const facts = {
    role,
    script: attempt(() => fs.realpathSync(process.argv[1])) || "",
    options: process.execArgv,
    arguments: process.argv.slice(1),
    startedMs: Date.now() - 1000 * process.uptime(),
  };
  attempt(() => fs.writeFileSync(path.join(settings.scratch, `${process.pid}.json`), JSON.stringify(facts)));
}

// Programs hand their options on, and a Worker refuses those of V8.
function hideFlags({ flags }) {
  const options = process.execArgv;
  for (let at = options.length - flags.length; at >= 0; at--) {
    if (flags.every((flag, index) => options[at + index] === flag)) options.splice(at, flags.length);
  }
}

function begin(settings) {
  if (threads.isMainThread && !process.execArgv.includes(settings.logFlag)) {
    const restart = require("./restart.cjs");
    const obstacle = restart.obstacle();
    introduce(settings, obstacle || "stand-in");
    if (!obstacle && attempt(() => restart.withFlags(settings.flags))) restart.abandonProgram();
    introduce(settings, obstacle || "failed");
  } else {
    hideFlags(settings);
    if (threads.isMainThread) introduce(settings, "recorded");
    for (const script of settings.scripts) attempt(() => require(script)(settings));
  }
  attempt(() => require("./children.cjs")(settings));
}

// Bun and Deno read NODE_OPTIONS too.
const settings = !process.versions.bun && !process.versions.deno && attempt(readSettings);
if (settings) begin(settings);
