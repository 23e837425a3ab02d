const INSTALL = "test/slow/install.test.ts";

export const examples = [
  { page: "README.md", blocks: ["npm pack"], testedBy: INSTALL },
  { page: "docs/library.md", testedBy: INSTALL },
  { page: "docs/ci.md", blocks: ["name: plan", "include:"], testedBy: "test/support/ci-runners.ts" },
];
