// Each line of stdin is an utterance: npm install && node client.mjs tcp://127.0.0.1:5555
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { decode, encode } from "@msgpack/msgpack";
import { Dealer } from "zeromq";

const session = randomUUID();
const socket = new Dealer({ receiveTimeout: 2000, linger: 0 });
socket.connect(process.argv[2]);
const send = (message) => socket.send(encode({ type: "utterance", session, ...message }));

async function answerTo(final) {
  await send(final);
  for (;;) {
    try {
      const answer = decode((await socket.receive()).at(-1));
      if (answer.id === final.id) return answer;
    } catch (error) {
      if (error.code !== "EAGAIN") throw error;
      await send(final); // The bot may have restarted. With the same id, the turn runs once.
    }
  }
}

for await (const text of createInterface({ input: process.stdin })) {
  const id = randomUUID();
  await send({ id, text, final: false }); // A recogniser sends one of these at each revision.
  const answer = await answerTo({ id, text });
  console.log(answer.type === "reply" ? answer.text : `${answer.code}: ${answer.message}`);
}
