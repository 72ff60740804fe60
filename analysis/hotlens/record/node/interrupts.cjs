// Windows can send a process group only Ctrl+Break, so that is how hotlens passes Ctrl+C on (child.py).
// This gives it to the program's handlers of SIGINT.
"use strict";

const { isMainThread } = require("worker_threads");

// A program that handles both would take two signals for "quit at once".
function relay() {
  if (process.listenerCount("SIGBREAK") === 1) process.emit("SIGINT", "SIGINT", 2);
}

// Only while there is such a handler. Without one the signal must end the program, even a busy one.
module.exports = () => {
  if (!isMainThread) return;
  process.on("newListener", (name) => {
    if (name === "SIGINT" && !process.listenerCount("SIGINT")) process.on("SIGBREAK", relay);
  });
  process.on("removeListener", (name) => {
    if (name === "SIGINT" && !process.listenerCount("SIGINT")) process.removeListener("SIGBREAK", relay);
  });
};
