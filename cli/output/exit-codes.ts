/** The command worked, and found differences, conflicts or something to fix. */
export const EXIT_FINDINGS = 1;
export const EXIT_ERROR = 2;
