// Numbers and names as people read them.

const THREE_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 3, useGrouping: false });

function scaled(value, step, units) {
  let unit = 0;
  while (value >= 999.5 && unit < units.length - 1) {
    value /= step;
    unit++;
  }
  return THREE_DIGITS.format(value) + units[unit];
}

export const whole = (value) => value.toLocaleString('en');
export const rate = (value) => scaled(Math.round(value * 10) / 10, 1000, ['', 'k', 'M', 'G']);
export const size = (bytes) => scaled(bytes, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB', ' PiB', ' EiB']);
export const throughput = (bytes) => scaled(bytes, 1000, [' B/s', ' kB/s', ' MB/s', ' GB/s']);
export const duration = (nanoseconds) => scaled(nanoseconds, 1000, [' ns', ' µs', ' ms', ' s']);
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Spells out what could hide or reorder text, as the target's log does. */
export function printable(text) {
  return String(text).replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (found) => {
    return `\\x{${found.codePointAt(0).toString(16)}}`;
  });
}
