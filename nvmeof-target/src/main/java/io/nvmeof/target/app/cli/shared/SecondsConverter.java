package io.nvmeof.target.app.cli.shared;

import io.nvmeof.target.spec.Printable;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a time in seconds, such as {@code 10}, {@code 0.5} or {@code 30s}. */
public final class SecondsConverter implements ITypeConverter<Duration> {
    private static final Pattern SECONDS = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,9})?)s?");

    @Override
    public Duration convert(String text) {
        Matcher seconds = SECONDS.matcher(text);
        if (!seconds.matches()) {
            throw new TypeConversionException(
                    "'" + Printable.of(text) + "' is not a number of seconds below a million, like 10 or 0.5");
        }
        return Duration.parse("PT" + seconds.group(1) + "S");
    }
}
