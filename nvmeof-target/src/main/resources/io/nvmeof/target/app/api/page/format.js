// Numbers and names as people read them. Rates and times have the units of `nvmeof perf`.

const THREE_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 3, useGrouping: false });
const TWO_DECIMALS = new Intl.NumberFormat('en', { maximumFractionDigits: 2, useGrouping: false });
const ONE_DECIMAL = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
const SIZE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

function inBytes(bytes, numberFormat) {
  let unit = 0;
  for (; bytes >= 1024 && unit < SIZE_UNITS.length - 1; unit++) {
    bytes /= 1024;
  }
  return `${numberFormat.format(bytes)} ${SIZE_UNITS[unit]}`;
}

export const whole = (value) => Math.round(value).toLocaleString('en');
export const rate = (value) => (value < 10 ? ONE_DECIMAL.format(value) : whole(value));
export const size = (bytes) => inBytes(bytes, TWO_DECIMALS);
export const shortSize = (bytes) => inBytes(bytes, THREE_DIGITS);
export const throughput = (bytes) => `${shortSize(bytes)}/s`;
export const bitRate = (bits) => (bits < 1e9 ? `${rate(bits / 1e6)} Mb/s` : `${THREE_DIGITS.format(bits / 1e9)} Gb/s`);
export const percent = (share) => (share > 0 && share < 0.01 ? '<1%' : `${Math.round(100 * share)}%`);
export const latency = (nanoseconds) => `${rate(nanoseconds / 1000)} µs`;
export const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString('en-GB');
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

/** The target's messages have no full stop. They may begin with a name, whose case must stay. */
export const sentence = (text) => (text === '' ? '' : `${text}.`);

/** Empty if there is nobody to warn about. */
export const dropWarning = (hosts) => (hosts.length > 0 ? `This disconnects ${plural(hosts.length, 'host')}.` : '');

/** Spells out what could hide or reorder text, as the target's log does. */
export function printable(text) {
  return String(text).replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (found) => {
    return `\\x{${found.codePointAt(0).toString(16)}}`;
  });
}
