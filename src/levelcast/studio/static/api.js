// The server's routes (docs/design.md).

const CLIENT = Math.random().toString(36).slice(2);

export const CONFLICT = 409;
export const MISSING = 404;
const DROPPED = 410;
const REFUSALS = [403, 422, 503]; // asking again would not help

export async function request(method, route, body) {
  const headers = { "Content-Type": "application/json" };
  const keepalive = method === "DELETE"; // so that a page that is closing can stop its order
  const options = body ? { method, headers, body: JSON.stringify(body) } : { method, keepalive };
  const response = await fetch(`/api/v1/${route}`, options).catch(() => {
    throw new Error(
      "The studio does not answer. Start `levelcast studio` again; your edits are still here",
    );
  });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  const message = reply.error ?? `The studio failed with status ${response.status}`;
  const { status } = response;
  const isRefusal = REFUSALS.includes(status);
  throw Object.assign(new Error(message), { status, isRefusal, stamp: reply.stamp });
}

export const levelRoute = (name) => `levels/${encodeURIComponent(name)}`;

export const levelOf = ({ name, document }) => ({ name, document });

/** The server drops a tab's slow requests when that tab sends newer ones. */
export const fromThisTab = (body) => ({ ...body, client: CLIENT });

/** A line of work in which only the latest piece may finish. */
export class Latest {
  #turn = 0;

  cancel() {
    this.#turn += 1;
  }

  /** Run `work(post)`. Once it is overtaken, `post` throws, and `onError` is not told. */
  async run(work, onError) {
    const turn = ++this.#turn;
    const post = async (route, body) => {
      // Work that is still wanted can be dropped by a forecast of the same level sent after it.
      const reply = await request("POST", route, body).catch((error) =>
        error.status === DROPPED && turn === this.#turn ? post(route, body) : Promise.reject(error),
      );
      if (turn !== this.#turn) throw new Error("overtaken");
      return reply;
    };
    try {
      await work(post);
    } catch (error) {
      if (turn === this.#turn) onError(error);
    }
  }
}
