export * from "./schema/accounts.js";
export * from "./schema/actions.js";
export * from "./schema/events.js";
export * from "./schema/people.js";
export * from "./schema/runs.js";
export * from "./schema/slack.js";
export * from "./schema/work.js";
export * from "./schema/files.js";
