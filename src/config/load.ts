export { loadConfiguration, parseConfiguration } from "./configuration.js";
export { loadEnvironment, loadNetwork, loadStorage } from "./environment.js";
export { ConfigError } from "./problems.js";
export { parseDuration } from "./values.js";
export { readVariables } from "./variables.js";
