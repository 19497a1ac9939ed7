// With a port, this is an echo server. With a URL and a count, it posts on that many connections at once.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { text } from "node:stream/consumers";

const [target, count] = process.argv.slice(2);
const filling = randomBytes(512 << 10);

async function post(number) {
  const request = (target.startsWith("https") ? https : http).request(target, {
    method: "POST",
    agent: false,
    headers: { Authorization: `Bearer ${process.env.TOKEN}` },
  });
  request.write(`${number}`);
  request.end(filling);
  const [response] = await once(request, "response");
  const digest = createHash("sha256").update(`${number}`).update(filling).digest("hex");
  const reply = await text(response);
  if (reply !== digest) throw new Error(`connection ${number}: ${response.statusCode} ${reply}`);
}

if (count) {
  await Promise.all(Array.from({ length: Number(count) }, (_, number) => post(number)));
  console.log(`${count} right`);
} else {
  net.createServer({ allowHalfOpen: true }, (conn) => conn.pipe(conn)).listen(Number(target), "127.0.0.1", () => console.log("listening"));
  process.stdin.resume().on("end", () => process.exit());
}
