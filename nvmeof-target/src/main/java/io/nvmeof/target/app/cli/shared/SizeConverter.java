package io.nvmeof.target.app.cli.shared;

import io.nvmeof.target.document.Quantities;
import java.util.Locale;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a size in bytes, such as {@code 4096}, {@code 4k}, {@code 1GiB} or {@code 1.5T}. Every unit is binary. */
public final class SizeConverter implements ITypeConverter<Long> {
    private static final String UNITS = "KMGTPE";
    private static final int UNIT_STEP = 1024;

    /** Writes a size for people: {@code 512 B}, {@code 4 KiB}, {@code 1.5 GiB}. */
    public static String format(long bytes) {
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
        try {
            return Quantities.parseSize(text);
        } catch (IllegalArgumentException mistake) {
            throw new TypeConversionException(mistake.getMessage());
        }
    }
}
