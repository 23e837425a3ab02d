// A review gets 3 s, after which the change passes. A busy machine can miss that, so tests raise both of its
// limits: the guard's own, and the API server's. `test/service/functions/handlers.test.ts` checks the real one.

/** The most that an API server allows. */
export const REVIEW_SECONDS = 30;

/** For the environment of `driftgate dev`, `driftgate demo` or the admission function. */
export const LONG_REVIEWS = { DRIFTGATE_REVIEW_SECONDS: `${REVIEW_SECONDS}` };

/** Takes and gives what `driftgate connect` prints. */
export const withLongReviews = (registrations) =>
  registrations.replaceAll(/timeoutSeconds: 3$/gm, `timeoutSeconds: ${REVIEW_SECONDS}`);
