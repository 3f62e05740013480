package io.nvmeof.target.scenario;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.util.List;

/** What a run of a scenario found, in its three forms. */
public final class Outcome {
    private final Results results;
    private final List<Variant> variants;

    Outcome(Results results, List<Variant> variants) {
        this.results = results;
        this.variants = variants;
    }

    /** For a terminal: the variants side by side. */
    public String summary() {
        return new Comparison(results).toText();
    }

    /** The same, byte for byte, for the same scenario and seed. */
    public String json() throws IOException {
        JsonMapper mapper = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                .build();
        return mapper.writerWithDefaultPrettyPrinter().writeValueAsString(results) + "\n";
    }

    /** A page that needs nothing else. */
    public String html() {
        return new Report(results, variants).toHtml();
    }

    public long packetHops() {
        return results.variants().stream().mapToLong(Results.Run::packetHops).sum();
    }

    Results results() {
        return results;
    }
}
