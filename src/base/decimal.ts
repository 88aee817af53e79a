/** The arguments that hold money or goods. Adding up others, such as ids, would mean nothing. */
export const SUMMED = /^(amount|total|quantity)(_[a-z]{1,12})?$/;

const DECIMAL = /^([+-]?\d{1,40})(?:\.(\d{1,40}))?(?:e([+-]?\d{1,2}))?$/i;

/** A decimal as a whole number of units of 10^-places. */
function parse(text: string): { units: bigint; places: number } | null {
  const [, whole, fraction = "", exponent = "0"] = DECIMAL.exec(text.trim()) ?? [];
  return whole === undefined ? null : { units: BigInt(whole + fraction), places: fraction.length - Number(exponent) };
}

/** The exact sum of two decimals, where adding numbers would make 0.1 and 0.2 more than 0.3. Null if one is no decimal. */
export function addDecimals(first: string, second: string): string | null {
  const [a, b] = [parse(first), parse(second)];
  if (!a || !b) return null;
  const places = Math.max(a.places, b.places, 0);
  const units = a.units * 10n ** BigInt(places - a.places) + b.units * 10n ** BigInt(places - b.places);
  const digits = String(units < 0n ? -units : units).padStart(places + 1, "0");
  const fraction = places > 0 ? `.${digits.slice(-places)}` : "";
  return `${units < 0n ? "-" : ""}${digits.slice(0, digits.length - places)}${fraction}`;
}
