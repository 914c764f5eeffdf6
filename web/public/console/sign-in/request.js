const UNREACHABLE = "The server cannot be reached. Check your connection, and try again.";

/** A failed request. As a string, it is fit to show. */
export class Failure extends Error {
  /** @param {string} message */
  constructor(message, status = 0, code = "") {
    super(message);
    this.status = status;
    this.code = code;
  }

  toString() {
    return this.message;
  }
}

/** Rejects with a `Failure`. @param {string} method @param {string} path @param {object} [body] A form, or JSON. */
export async function request(method, path, body) {
  const json = body && !(body instanceof FormData);
  const response = await fetch(path, {
    method,
    cache: "no-store",
    headers: { "X-Stagecoach": "console", ...(json && { "Content-Type": "application/json" }) },
    // Half a surrogate pair is not text to the server.
    body: json
      ? JSON.stringify(body, (_, value) =>
          typeof value === "string" ? value.replace(/\p{Cs}/gu, "\ufffd") : value,
        )
      : body,
  }).catch(() => {
    throw new Failure(UNREACHABLE);
  });
  if (response.ok) return response;
  // A proxy's own errors are not JSON.
  const { code, message } = await response.json().catch(() => ({}));
  throw new Failure(message ?? `The server answered with error ${response.status}.`, response.status, code);
}
