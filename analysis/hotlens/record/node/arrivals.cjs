// Tells how long a request had lain unread, from what unread.py saw of its connection.
"use strict";

const { futimesSync, openSync, readSync } = require("fs");
const path = require("path");
const { setInterval } = require("timers");
const { threadId } = require("worker_threads");
const { hrtimeUs, onBeat } = require("./heartbeat.cjs");
const { guarded } = require("./task_log.cjs");

const { now } = Date;
const TOUCH_MS = 10;
const SIGHTINGS_KEPT = 4;
const BEATS_KEPT = 2; // by then the loop has read whatever was waiting

module.exports = ({ scratch }) => {
  const [ports, connections, sightings] = [new Map(), new WeakMap(), new Map()];
  const buffer = Buffer.allocUnsafeSlow(65536);
  let [file, rest, beat] = [undefined, "", 0];

  function readSightings() {
    for (let size; file !== undefined && (size = readSync(file, buffer)); ) {
      const lines = (rest + buffer.latin1Slice(0, size)).split("\n");
      rest = lines.pop();
      for (const [key, sinceUs, untilUs] of lines.map((line) => line.split(" "))) {
        const known = sightings.get(key) ?? { beat, times: [] };
        if (known.times.length < SIGHTINGS_KEPT) known.times.push([Number(sinceUs), Number(untilUs)]);
        sightings.set(key, known);
      }
    }
  }

  // The socket's own getters would keep their answers, where the program could see them.
  function connectionOf(socket) {
    const [local, remote] = [{}, {}];
    socket._handle?.getsockname?.(local);
    socket._handle?.getpeername?.(remote);
    if (local.port && !ports.has(local.port)) {
      const name = `${local.family}-${local.port}-${process.pid}.${threadId}`;
      ports.set(local.port, openSync(path.join(scratch, "ports", name), "w"));
      file ??= openSync(path.join(scratch, "unread"));
    }
    const connection = { key: `${local.port}-${remote.port}`, freeUs: 0 };
    connections.set(socket, connection);
    return connection;
  }

  const touch = () => ports.forEach((port) => futimesSync(port, 0, now() / 1000));
  let touching;

  onBeat(() => {
    if (ports.size) touching ??= setInterval(guarded(touch), TOUCH_MS).unref();
    beat++;
    readSightings();
    for (const [key, known] of sightings) if (known.beat + BEATS_KEPT < beat) sightings.delete(key);
  });

  return {
    // What was seen before the connection's last response was of an earlier request.
    unreadUs(socket) {
      const connection = connections.get(socket) ?? connectionOf(socket);
      readSightings();
      const first = sightings.get(connection.key)?.times.find(([sinceUs]) => sinceUs > connection.freeUs);
      sightings.delete(connection.key);
      connection.freeUs = Infinity;
      return first ? Math.max(hrtimeUs() - first[1], 0) : 0;
    },
    answered(socket) {
      const connection = connections.get(socket);
      if (connection) connection.freeUs = hrtimeUs();
    },
  };
};
