package io.nvmeof.target.lab.report;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.nvmeof.rdma.fabric.topology.Topology;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/** What a run of a scenario found, in its three forms. It has a network for each of the results' variants. */
public record Outcome(Results results, List<Network> networks) {
    /** What a variant ran on. Its other adapters are targets. */
    public record Network(Topology topology, Set<String> hosts) {}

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
        return new Report(results, networks).toHtml();
    }

    public long packetHops() {
        return results.variants().stream().mapToLong(Results.Run::packetHops).sum();
    }
}
