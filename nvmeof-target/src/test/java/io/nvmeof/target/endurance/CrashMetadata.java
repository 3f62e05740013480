package io.nvmeof.target.endurance;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps a {@link CrashRun}'s target saving its configuration and writing a sidecar, and checks both afterwards. */
final class CrashMetadata {
    private static final String NQN = "nqn.2026-01.io.example:scratch";
    private static final String SUBSYSTEM = "/v1/subsystems/" + NQN;
    private static final String IMAGE = "scratch.img";

    /** Each save has a higher one. */
    private final Counter model = new Counter();
    /** Null from when the sidecar is deleted until the target has told the new identity. */
    private String identity;

    private final AtomicLong sidecars = new AtomicLong();

    String configuration() {
        return "{nqn: %s, model: 0, namespaces: {path: %s, size: 1M}}".formatted(NQN, IMAGE);
    }

    /** Ends only with an exception. */
    void keepChanging(ServeProcess target) throws IOException, InterruptedException {
        while (true) {
            save(target);
            target.api("DELETE", SUBSYSTEM + "/namespaces/1");
            save(target);
            identity = null;
            Files.delete(Path.of(IMAGE + ".nvmeof"));
            identity = addNamespace(target).get("uuid").asText();
            sidecars.incrementAndGet();
        }
    }

    void verify(ServeProcess target) throws IOException, InterruptedException {
        JsonNode subsystem = target.api("GET", SUBSYSTEM);
        model.recover("the saved configuration", subsystem.get("model").asLong());
        JsonNode namespace = subsystem.path("namespaces").isEmpty()
                ? addNamespace(target)
                : target.api("GET", SUBSYSTEM + "/namespaces/1");
        String found = namespace.get("uuid").asText();
        Check.that(identity == null || identity.equals(found), "%s has become another disk", IMAGE);
        identity = found;
    }

    long cycles() {
        return sidecars.get();
    }

    String summary() {
        return "%,d saves of the configuration, %,d new sidecars".formatted(model.value(), cycles());
    }

    private void save(ServeProcess target) throws IOException, InterruptedException {
        target.api("PATCH", SUBSYSTEM, Map.of("model", Long.toString(model.next())));
        target.api("POST", "/v1/config/save");
        model.acknowledge();
    }

    private static JsonNode addNamespace(ServeProcess target) throws IOException, InterruptedException {
        return target.api("POST", SUBSYSTEM + "/namespaces", Map.of("path", IMAGE));
    }
}
