package io.nvmeof.target.lab.report;

import java.util.Arrays;
import java.util.Locale;

/** Builds HTML or SVG. Every argument is escaped, so whatever a user wrote stays text. */
final class Markup {
    private final StringBuilder out = new StringBuilder();

    /** Adds a line. The template is trusted, and is a format for the arguments. */
    void add(String template, Object... arguments) {
        Object[] safe = Arrays.stream(arguments)
                .map(argument -> argument instanceof Number ? argument : escape(argument.toString()))
                .toArray();
        out.append(String.format(Locale.ROOT, template, safe)).append('\n');
    }

    void include(Markup part) {
        out.append(part.out);
    }

    @Override
    public String toString() {
        return out.toString();
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("'", "&#39;")
                .replaceAll("[\\p{Cc}&&[^\\n]]", " ");
    }
}
