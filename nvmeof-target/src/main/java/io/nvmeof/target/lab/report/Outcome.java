package io.nvmeof.target.lab.report;

import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.nvmeof.rdma.fabric.topology.Topology;
import java.io.IOException;
import java.io.StringWriter;
import java.io.Writer;
import java.util.List;
import java.util.Set;

/** What a run of a scenario found, in its forms. It has a network for each of the results' runs. */
public record Outcome(Results results, List<Network> networks) {
    static final JsonMapper JSON = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .build();

    /** What a variant ran on. Its other adapters are targets. */
    public record Network(Topology topology, Set<String> hosts) {}

    /** For a terminal: the variants side by side. */
    public String summary() {
        return new TextSummary(Comparison.of(results)).write();
    }

    /** The same, byte for byte, for the same scenario and seed. */
    public void writeJson(Writer out) throws IOException {
        JSON.writerWithDefaultPrettyPrinter().writeValue(out, results);
        out.write('\n');
    }

    public String json() throws IOException {
        StringWriter text = new StringWriter();
        writeJson(text);
        return text.toString();
    }

    /** A page that needs nothing else. */
    public String html() throws IOException {
        return new Report(results, networks).toHtml();
    }

    public long packetHops() {
        return results.variants().stream().mapToLong(Results.Run::packetHops).sum();
    }
}
