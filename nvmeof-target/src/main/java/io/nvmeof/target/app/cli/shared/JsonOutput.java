package io.nvmeof.target.app.cli.shared;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.PrintWriter;

/** What {@code --json} prints: one object on one line, in ASCII, so that a peer's text cannot steer a terminal. */
public final class JsonOutput {
    private JsonOutput() {}

    public static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    public static void print(PrintWriter out, JsonNode value) throws IOException {
        JsonMapper mapper =
                JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
        out.println(mapper.writeValueAsString(value));
        out.flush();
    }
}
