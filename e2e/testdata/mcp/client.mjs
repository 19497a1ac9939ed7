// Connects the official client, and answers each line of stdin, [method, params], with a line of JSON.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { url, token, ...server } = JSON.parse(process.argv[2]);
const transport = url
  ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } })
  : new StdioClientTransport(server);
const client = new Client({ name: "test", version: "1" });
await client.connect(transport);
for await (const line of createInterface({ input: process.stdin })) {
  const [method, params] = JSON.parse(line);
  console.log(JSON.stringify(await client[method](params)));
}
await transport.terminateSession?.().catch(() => {}); // the server may have stopped
await client.close();
