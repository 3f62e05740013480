package io.nvmeof.target.app.api;

import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.nvmeof.target.document.Documents;
import io.nvmeof.target.document.Node;
import java.nio.file.Path;
import java.util.Map;

/** One request, as a route sees it. */
final class Call {
    private final Map<String, String> pathValues;
    private final byte[] body;

    Call(Map<String, String> pathValues, byte[] body) {
        this.pathValues = pathValues;
        this.body = body;
    }

    /** The part of the path that the route has this name for. */
    String text(String name) {
        return requireNonNull(pathValues.get(name));
    }

    int number(String name) {
        if (!text(name).matches("\\d{1,9}")) {
            throw new Refusal(HttpResponseStatus.BAD_REQUEST, name + ": '" + text(name) + "' is not a number");
        }
        return Integer.parseInt(text(name));
    }

    /** A namespace's ID has 32 bits and no sign. */
    int nsid() {
        try {
            return Integer.parseUnsignedInt(text("nsid"));
        } catch (NumberFormatException _) {
            return number("nsid");
        }
    }

    /** Its relative paths stay relative. */
    Node body() {
        return Documents.parse(body, "", Path.of(""));
    }
}
