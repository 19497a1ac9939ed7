// Runs the requests on stdin, one line of JSON each, in one scope. See exchange.go for the replies.
(async () => {
  const session = new (require("node:inspector").Session)();
  session.connect();
  const post = require("node:util").promisify(session.post.bind(session));
  const show = async ({ objectId, type, value, description }) => {
    if (!objectId) return type === "undefined" ? "" : (description ?? JSON.stringify(value));
    const functionDeclaration = "function () { return require('node:util').inspect(this) }";
    return (await post("Runtime.callFunctionOn", { objectId, functionDeclaration })).result.value;
  };
  process.on("uncaughtException", (error) => console.error(error));

  for await (const line of require("node:readline").createInterface({ input: process.stdin })) {
    const { code, env, mark } = JSON.parse(line);
    process.stdout.write(mark);
    process.stderr.write(mark);
    const before = Object.keys(env ?? {}).map((name) => [name, process.env[name]]);
    Object.assign(process.env, env);
    // replMode allows await, and a second `let` of the same name.
    const { result, exceptionDetails } = await post("Runtime.evaluate", { expression: code, replMode: true, objectGroup: mark });
    const text = await show(result);
    await post("Runtime.releaseObjectGroup", { objectGroup: mark });
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
    process.stdout.write(mark + (exceptionDetails ? "1 " : "0 " + text) + mark);
    process.stderr.write((exceptionDetails ? text + "\n" : "") + mark + mark);
  }
})();
