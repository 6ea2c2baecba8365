// Paths are relative, so the page also works under a proxy's prefix.

const tokenKey = "leasehold-token";
const timeoutMs = 10_000;

export class ApiError extends Error {
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }

  // If not, only the part of the page that asked need tell of it.
  get concernsWholePage() { return this.status === 0 || this.status === 401; }
}

export const keepToken = (token) => sessionStorage.setItem(tokenKey, token);
export const forgetToken = () => sessionStorage.removeItem(tokenKey);
export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;

// Over TCP, even the files that need no token say that the rest does.
export async function lacksToken() {
  if (hasToken()) return false;
  const response =
    await fetch("page/icon.svg", { signal: AbortSignal.timeout(timeoutMs) }).catch(() => null);
  return response?.headers.has("www-authenticate") ?? false;
}

// Throws ApiError, with the status 0 if there was no answer.
export async function get(route, parameters = {}) {
  const token = sessionStorage.getItem(tokenKey);
  let response, body;
  try {
    response = await fetch(`v1/${route}?${new URLSearchParams(parameters)}`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      cache: "no-store",
      signal: AbortSignal.timeout(timeoutMs),
    });
    body = await response.json();
  } catch {
    throw new ApiError(0, "the server does not answer");
  }
  if (!response.ok) throw new ApiError(response.status, body.error);
  return body;
}
