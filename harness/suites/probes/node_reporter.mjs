// A reporter for `node --test`: one line of JSON for each event that matters.
export default async function* report(events) {
  for await (const { type, data } of events) {
    const { name, nesting, file, skip, todo, details, message } = data ?? {};
    if (type === "test:stderr") {
      yield `${JSON.stringify({ event: "stderr", file, message })}\n`;
    } else if (type === "test:start") {
      yield `${JSON.stringify({ event: "start", name, nesting, file })}\n`;
    } else if (type === "test:pass" || type === "test:fail") {
      const error = details?.error?.cause ?? details?.error;
      const reasons = [error, error?.cause, error?.code].filter(Boolean).map((each) => String(each));
      yield `${JSON.stringify({
        event: "result",
        name,
        nesting,
        file,
        outcome: skip || todo || skip === "" || todo === "" ? "skipped" : type === "test:pass" ? "passed" : "failed",
        suite: details?.type === "suite",
        message: reasons.join("\n"),
      })}\n`;
    }
  }
  yield `${JSON.stringify({ event: "end" })}\n`;
}
