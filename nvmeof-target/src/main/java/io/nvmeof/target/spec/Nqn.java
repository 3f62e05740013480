package io.nvmeof.target.spec;

import java.nio.charset.StandardCharsets;
import java.util.UUID;

/** NVMe Qualified Names. Like Linux, this takes any short text for one, with or without the {@code nqn.} form. */
public final class Nqn {
    public static final String DISCOVERY = "nqn.2014-08.org.nvmexpress.discovery";

    public static final String UUID_PREFIX = "nqn.2014-08.org.nvmexpress:uuid:";
    public static final int MAX_BYTES = 223;
    public static final int FIELD_BYTES = 256;

    private Nqn() {}

    /** The name of a host or subsystem that has no naming authority. */
    public static String of(UUID uuid) {
        return UUID_PREFIX + uuid;
    }

    /** Whether the text has 1 to 223 bytes of UTF-8, and no NUL. */
    public static boolean isValid(String nqn) {
        return !nqn.isEmpty() && nqn.getBytes(StandardCharsets.UTF_8).length <= MAX_BYTES && nqn.indexOf(0) < 0;
    }

    /** Returns the name, or throws an {@link IllegalArgumentException} that says what is wrong with it. */
    public static String check(String nqn) {
        if (!isValid(nqn)) {
            throw new IllegalArgumentException("an NQN has 1 to " + MAX_BYTES + " bytes and no NUL, but '"
                    + Printable.of(nqn) + "' has " + nqn.getBytes(StandardCharsets.UTF_8).length + " bytes");
        }
        return nqn;
    }
}
