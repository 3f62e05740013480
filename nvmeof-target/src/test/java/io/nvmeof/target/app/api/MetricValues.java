package io.nvmeof.target.app.api;

import io.nvmeof.target.embed.EmbeddedTarget;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Scrapes an embedded target. */
public final class MetricValues {
    private MetricValues() {}

    /** The values of the series that start so, after the common prefix. */
    public static List<Double> of(EmbeddedTarget target, String prefix) throws IOException {
        try (InputStream in = target.apiUri().resolve("metrics").toURL().openStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> line.startsWith("nvmeof_" + prefix))
                    .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' '))))
                    .toList();
        }
    }
}
