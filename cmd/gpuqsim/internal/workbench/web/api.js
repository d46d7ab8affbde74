// Calls to the server. A reply is lines of JSON: any progress, then the result or the error.

/** @import {Setting, Variant} from "./state.js" */

/** @typedef {{path: string, label?: string, unit?: string, value: string, choices?: string[], size?: boolean}} Knob */
/**
 * @typedef {object} Inputs
 * @property {string} name
 * @property {string[] | null} read
 * @property {string[] | null} warnings
 * @property {boolean} recorded
 * @property {boolean} unlimited
 * @property {Knob[]} knobs
 * @property {Knob[] | null} keys
 * @property {Variant[] | null} variants
 * @property {string[] | null} goals
 * @property {{error: string, field?: string} | null} fault
 */
/**
 * @typedef {object} Question
 * @property {string} source
 * @property {Setting[]} set
 * @property {string} [command]
 * @property {Variant[]} [variants]
 * @property {string[]} [vary]
 * @property {string[]} [goals]
 * @property {string} [minimize]
 * @property {string} [growth]
 * @property {string} [months]
 * @property {number} [from]
 * @property {number} [to]
 * @property {string} [queue]
 * @property {string} [job]
 * @property {string} [take]
 */
/** @typedef {{signal?: AbortSignal, progress?: (done: number, total: number) => void}} Task */

/** A Refusal is an error from the server. It may be about one field. */
export class Refusal extends Error {
  /** @param {{error: string, field?: string}} message */
  constructor({ error, field = "" }) {
    super(error);
    this.field = field;
  }
}

/** @param {string} name @param {RequestInit} request */
async function send(name, request) {
  try {
    return await fetch(`api/${name}`, request);
  } catch (error) {
    request.signal?.throwIfAborted();
    throw new Error("gpuqsim serve does not answer. Start it again, and open the address that it prints.", { cause: error });
  }
}

/**
 * @param {Response} response
 * @param {Task["progress"]} [progress]
 */
async function result(response, progress) {
  if (!response.body || !response.headers.get("Content-Type")?.includes("json")) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; ; ) {
    const { done, value } = await reader.read();
    if (done) throw new Error("gpuqsim serve stopped before it had answered.");
    const lines = (pending + value).split("\n");
    pending = lines.pop() ?? "";
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.error) throw new Refusal(message);
      if (!message.progress) return message.result;
      progress?.(message.progress[0], message.progress[1]);
    }
  }
}

/** @returns {Promise<{given: string[] | null, examples: {name: string, about: string}[], limits: string}>} */
export async function start() {
  return result(await send("start", {}));
}

/** @param {string} name @param {Question} question @param {Task} task */
export async function ask(name, question, { signal, progress }) {
  return result(await send(name, { method: "POST", body: JSON.stringify(question), signal }), progress);
}

/**
 * @param {[path: string, file: File][]} files
 * @param {Task} task
 * @returns {Promise<string>} the id of the new source
 */
export async function upload(files, { signal }) {
  const body = new FormData();
  for (const [path, file] of files) body.append(path, file);
  return result(await send("upload", { method: "POST", body, signal }));
}

/** @param {Question} question @param {Task} task */
export async function download(question, { signal }) {
  const response = await send("take", { method: "POST", body: JSON.stringify(question), signal });
  if (!response.ok) await result(response);
  return response.blob();
}
