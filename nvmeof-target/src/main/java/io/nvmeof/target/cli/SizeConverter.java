package io.nvmeof.target.cli;

import io.nvmeof.target.spec.Nqn;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a size in bytes, such as {@code 4096}, {@code 4k}, {@code 1GiB} or {@code 1.5T}. Every unit is binary. */
final class SizeConverter implements ITypeConverter<Long> {
    private static final Pattern SIZE =
            Pattern.compile("(?<number>\\d+(?:\\.\\d+)?) ?(?:(?<unit>[KMGTPE])i?)?B?", Pattern.CASE_INSENSITIVE);
    private static final String UNITS = "KMGTPE";
    private static final int UNIT_STEP = 1024;

    /** Writes a size for people: {@code 512 B}, {@code 4 KiB}, {@code 1.5 GiB}. */
    static String format(long bytes) {
        double scaled = (double) bytes;
        int power = 0;
        while (scaled >= UNIT_STEP && power < UNITS.length()) {
            scaled /= UNIT_STEP;
            power++;
        }
        String number = String.format(Locale.ROOT, "%.2f", scaled).replaceFirst("\\.?0+$", "");
        return number + (power == 0 ? " B" : " " + UNITS.charAt(power - 1) + "iB");
    }

    @Override
    public Long convert(String text) {
        Matcher size = SIZE.matcher(text.strip());
        if (!size.matches()) {
            throw refusal(text, "is not a size; write it like 4096, 4k, 256M, 1GiB or 1.5T");
        }
        String unit = size.group("unit");
        int power = unit == null ? 0 : UNITS.indexOf(unit.toUpperCase(Locale.ROOT)) + 1;
        BigDecimal bytes = new BigDecimal(size.group("number"))
                .multiply(BigDecimal.valueOf(UNIT_STEP).pow(power));
        if (bytes.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
            throw refusal(text, "is too large; a size is less than 8 EiB");
        }
        if (bytes.stripTrailingZeros().scale() > 0) {
            throw refusal(text, "is not a whole number of bytes");
        }
        return bytes.longValueExact();
    }

    private static TypeConversionException refusal(String text, String reason) {
        return new TypeConversionException("'" + Nqn.printable(text) + "' " + reason);
    }
}
