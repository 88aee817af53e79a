import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { NetworkSettings } from "../base/network.js";
import { spelt } from "./values.js";
import type { VariableReader } from "./variable-reader.js";
import type { Surroundings } from "./variables.js";

const AUTHORITIES = "NODE_EXTRA_CA_CERTS";

const proxy = spelt("an HTTP or SOCKS5 proxy's address, such as http://proxy.example.com:3128", (written) => {
  const url = written.includes("://") ? written.replace(/^socks5h:/i, "socks5:") : `http://${written}`;
  return /^(https?|socks5):\/\//i.test(url) && URL.canParse(url) ? url : null;
});

function certificatesIn(file: string): string | null {
  try {
    const pem = readFileSync(file, "utf8");
    // It throws unless the text holds a certificate. TLS would take any text, and then trust nothing more.
    new X509Certificate(pem);
    return pem;
  } catch {
    return null;
  }
}

function readAuthorities(reader: VariableReader, { env, cwd }: Surroundings): NetworkSettings["authorities"] {
  const written = reader.text(AUTHORITIES);
  if (written === null) return null;
  const file = resolve(cwd, written);
  const pem = certificatesIn(file);
  // In the real environment it may be meant for other programs, and Node has warned of it already.
  if (pem === null && env[AUTHORITIES] === undefined) {
    reader.refuse(AUTHORITIES, `${AUTHORITIES} must name a readable file of PEM certificates, and ${file} is not one.`);
  }
  return pem === null ? null : { file, pem };
}

export function readNetwork(reader: VariableReader, surroundings: Surroundings): NetworkSettings {
  /** Either case is read. The real environment goes before `.env`, and then lower case first, as in curl. */
  function spelling(name: string): string {
    const both = [name.toLowerCase(), name];
    const [inEither = name] = both.filter((each) => reader.text(each) !== null);
    const inEnvironment = both.filter((each) => surroundings.env[each] !== undefined);
    return inEnvironment.find((each) => reader.text(each) !== null) ?? inEnvironment[0] ?? inEither;
  }
  const noProxy = reader.text(spelling("NO_PROXY")) ?? "";
  return {
    httpProxy: reader.read(spelling("HTTP_PROXY"), proxy),
    httpsProxy: reader.read(spelling("HTTPS_PROXY"), proxy),
    noProxy: noProxy.toLowerCase().match(/[^\s,]+/g) ?? [],
    authorities: readAuthorities(reader, surroundings),
  };
}
