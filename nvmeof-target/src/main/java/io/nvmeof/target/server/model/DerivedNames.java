package io.nvmeof.target.server.model;

import io.nvmeof.target.spec.IdentifyController;
import io.nvmeof.target.spec.Nqn;
import java.nio.charset.StandardCharsets;
import java.util.UUID;

/**
 * Derives the names that hosts know a disk by from its image's identity. Hosts store these, so no derivation here may
 * ever change.
 */
public final class DerivedNames {
    private DerivedNames() {}

    /** The NQN of a subsystem that was given none, from its first namespace. */
    public static String defaultNqn(UUID image) {
        return Nqn.of(derive("subsystem", image));
    }

    public static String serial(UUID image) {
        return derive("serial", image).toString().replace("-", "").substring(0, IdentifyController.SN_BYTES);
    }

    public static UUID nguid(UUID image) {
        return derive("nguid", image);
    }

    private static UUID derive(String purpose, UUID image) {
        return UUID.nameUUIDFromBytes(("nvmeof " + purpose + " " + image).getBytes(StandardCharsets.US_ASCII));
    }
}
