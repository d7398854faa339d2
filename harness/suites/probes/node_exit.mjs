// Node's runner calls a file that exits with 0 a pass, however many of its tests never ran.
import { appendFileSync } from "node:fs";

const record = process.env.HMAS_EXITS;
if (record && process.env.NODE_TEST_CONTEXT) {
  // A program that a test starts may exit as it likes.
  delete process.env.HMAS_EXITS;
  const [, file] = process.argv;
  const exit = process.exit;
  process.exit = function (...status) {
    const caller = String(new Error().stack).split("\n")[2] ?? "";
    if (!caller.includes("node:internal")) appendFileSync(record, `${file}\n`);
    return exit.apply(this, status);
  };
}
