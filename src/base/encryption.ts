import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";

const [IV, TAG] = [12, 16];

/** The key for what is stored encrypted. The label is part of every key already in use, so it cannot change. */
export function storeKeyFrom(secret: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "", "countersign tool state", 32));
}

/** `place` names the row. It is authenticated too, so that a value cannot be copied to another scope or person. */
export function encrypt(key: Buffer, place: string, text: string): Buffer {
  const iv = randomBytes(IV);
  const cipher = createCipheriv("aes-256-gcm", key, iv).setAAD(Buffer.from(place));
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), body]);
}

/** Null if it was encrypted with another key, or for another place. */
export function decrypt(key: Buffer, place: string, sealed: Buffer): string | null {
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, IV)).setAAD(Buffer.from(place));
    decipher.setAuthTag(sealed.subarray(IV, IV + TAG));
    return Buffer.concat([decipher.update(sealed.subarray(IV + TAG)), decipher.final()]).toString();
  } catch {
    return null;
  }
}
