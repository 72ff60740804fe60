// Starts this process again with the profiler's flags, before any of its program has run.
// Where Node cannot replace itself (on Windows, and before 22.15), it stays as a stand-in for its child.
"use strict";

const { spawn } = require("child_process");
const fs = require("fs");

const IS_WINDOWS = process.platform === "win32";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM"];
const LAST_DESCRIPTOR = 31; // Node leaves higher ones open for its children
const GROUP_SIGNAL_MS = 50;

exports.obstacle = () => {
  if (process.versions.electron || isSingleExecutable()) return "embedded";
  // Its port is open already, and has been announced.
  return process.features.inspector && require("inspector").url() ? "debugged" : undefined;
};

// Returns whether this process is a stand-in, if it returns at all.
exports.withFlags = (flags) => {
  const words = [...flags, ...process.execArgv, "--", ...process.argv.slice(1)];
  const inherited = IS_WINDOWS ? [] : inheritedDescriptors();
  if (process.execve && !IS_WINDOWS && !inherited.length && !process.channel) {
    process.execve(process.execPath, [process.argv0, ...words], process.env);
  }
  const stdio = [0, 1, 2];
  for (const descriptor of inherited) stdio[descriptor] = descriptor;
  const env = { ...process.env, ...channelVariables() };
  if (process.channel) stdio[process.channel.fd] = process.channel.fd;
  const options = { argv0: process.argv0, env, stdio: Array.from(stdio, (each) => (each >= 0 ? each : "ignore")) };
  const child = spawn(process.execPath, words, options).on("error", () => {});
  if (child.pid) standInFor(child);
  return Boolean(child.pid);
};

// The exception ends Node's start-up, and the event loop goes on.
exports.abandonProgram = () => {
  process.setUncaughtExceptionCaptureCallback(() => {});
  throw new Error("The program runs in another process");
};

function isSingleExecutable() {
  return Boolean(process.versions.pkg) || process.argv[1] === process.execPath || process.argv[1] === process.argv0;
}

// Node has marked these to be closed on exec. It holds both ends of its own pipes, and a kqueue has no inode.
function inheritedDescriptors() {
  const open = new Map();
  for (let descriptor = 3; descriptor <= LAST_DESCRIPTOR; descriptor++) {
    try {
      open.set(descriptor, fs.fstatSync(descriptor));
    } catch (_) {
      // It is not open.
    }
  }
  const ends = (pipe) => [...open.values()].filter((each) => each.ino === pipe.ino).length;
  const isInherited = (status) =>
    status.isFIFO() ? status.ino && ends(status) === 1 : status.isFile() || status.isSocket() || status.isCharacterDevice();
  return [...open.keys()].filter((descriptor) => isInherited(open.get(descriptor)));
}

// Node has taken them out of the environment, and only the channel's buffer tells its kind of messages.
function channelVariables() {
  if (!process.channel) return {};
  const isAdvanced = Object.getOwnPropertySymbols(channelHandle()).some((key) => key.description === "kMessageBuffer");
  return { NODE_CHANNEL_FD: process.channel.fd, NODE_CHANNEL_SERIALIZATION_MODE: isAdvanced ? "advanced" : "json" };
}

function channelHandle() {
  return process[Object.getOwnPropertySymbols(process).find((key) => key.description === "kChannelHandle")];
}

function standInFor(child) {
  if (process.channel) channelHandle().close();
  // On Windows the console tells the child too, and Node's children end with it.
  if (IS_WINDOWS) for (const signal of ["SIGINT", "SIGBREAK", "SIGHUP"]) process.on(signal, () => {});
  const dismissGuard = IS_WINDOWS ? () => {} : relaySignals(child);
  child.on("exit", (status, signal) => {
    dismissGuard();
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
    process.exit(signal ? 128 + require("os").constants.signals[signal] : status);
  });
}

// The guard kills the child if we are killed. And if a signal ends the guard, it was sent to the whole
// group, as by Ctrl+C: the child has it already, and many programs take a second one for "quit at once".
function relaySignals(child) {
  const sentToGroup = new Set();
  let guard;
  const post = () => {
    const script = `ulimit -c 0; read line; kill -9 ${child.pid}`;
    guard = spawn("/bin/sh", ["-c", script], { stdio: ["pipe", "ignore", "ignore"] });
    guard.on("error", () => {}).on("exit", (_, signal) => {
      if (!SIGNALS.includes(signal)) return;
      sentToGroup.add(signal);
      post();
    });
  };
  post();
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      setTimeout(() => sentToGroup.delete(signal) || child.kill(signal), GROUP_SIGNAL_MS);
    });
  }
  return () => guard.kill("SIGKILL");
}
