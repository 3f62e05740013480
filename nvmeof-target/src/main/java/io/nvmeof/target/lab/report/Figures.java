package io.nvmeof.target.lab.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;

/** Scales quantities, and writes them for people. */
public final class Figures {
    public static final double GIGA = 1e9;
    public static final double NS_PER_US = 1e3;
    public static final double PERCENT = 100;
    static final double NS_PER_MS = 1e6;
    static final double BYTES_PER_KIB = 1024;

    private static final int THOUSAND = 1000;
    private static final int SHOWN_DIGITS = 3;

    private Figures() {}

    /** Three significant digits, or all of a whole part that is longer. */
    public static String number(double value) {
        if (Math.abs(value) >= THOUSAND) {
            return String.format(Locale.ROOT, "%,.0f", value);
        }
        return BigDecimal.valueOf(value)
                .round(new MathContext(SHOWN_DIGITS))
                .stripTrailingZeros()
                .toPlainString();
    }

    /** Two significant digits. */
    static String rough(double value) {
        return number(BigDecimal.valueOf(value).round(new MathContext(2)).doubleValue());
    }

    /** Cuts off what is longer. */
    static String abbreviate(String text, int maxCharacters) {
        if (text.codePointCount(0, text.length()) <= maxCharacters) {
            return text;
        }
        return text.substring(0, text.offsetByCodePoints(0, maxCharacters - 1)) + "\u2026";
    }

    public static String time(double ns) {
        List<String> units = List.of("ns", "us", "ms", "s");
        double scaled = ns;
        int unit = 0;
        while (scaled >= THOUSAND && unit < units.size() - 1) {
            scaled /= THOUSAND;
            unit++;
        }
        return number(scaled) + " " + units.get(unit);
    }

    static String size(long bytes) {
        double kib = bytes / BYTES_PER_KIB;
        return kib < BYTES_PER_KIB ? number(kib) + " KiB" : number(kib / BYTES_PER_KIB) + " MiB";
    }
}
