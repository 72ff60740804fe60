/** Puts the sample that the walkthrough opens into the package. */
import { cpSync } from "node:fs";
import { basename } from "node:path";

const ORDERS = "../fixtures/orders";
const isSource = (file) => !["bin", "obj"].includes(basename(file));

cpSync(`${ORDERS}/cpu-gc.nettrace`, "dist/sample/orders.nettrace");
cpSync(`${ORDERS}/bin/Orders.pdb`, "dist/sample/Orders.pdb");
cpSync(`${ORDERS}/src`, "dist/sample/src", { recursive: true, filter: isSource });
