package io.nvmeof.target.server.subsystem;

import static java.util.Objects.requireNonNullElse;

import io.nvmeof.target.server.model.DerivedNames;
import io.nvmeof.target.server.model.NamespaceConfig;
import java.util.UUID;

/** How a volume appears in a subsystem. */
public record NamespaceOptions(int id, UUID uuid, UUID nguid, int anaGroup) {
    /** What the configuration leaves open follows from the volume's identity. */
    public static NamespaceOptions of(NamespaceConfig config, UUID identity) {
        return new NamespaceOptions(
                config.nsid(),
                requireNonNullElse(config.uuid(), identity),
                requireNonNullElse(
                        config.nguid(), DerivedNames.nguid(config.identity().orElse(identity))),
                config.anaGroup());
    }
}
