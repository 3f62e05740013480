package io.nvmeof.target.protocol.auth;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The Diffie-Hellman groups of DH-HMAC-CHAP, which are those of RFC 7919, weakest first. */
public enum DhchapGroup {
    /** No key exchange. Whoever records the messages can then try guesses of the secret against them. */
    NULL(0, 0),
    FFDHE2048(1, 2048),
    FFDHE3072(2, 3072),
    FFDHE4096(3, 4096),
    FFDHE6144(4, 6144),
    FFDHE8192(5, 8192);

    private final int id;
    private final int bits;

    DhchapGroup(int id, int bits) {
        this.id = id;
        this.bits = bits;
    }

    /**
     * Takes a name as nvmet spells it, such as {@code ffdhe2048} or {@code null}, in any letter case.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static DhchapGroup parse(String name) {
        return Stream.of(values())
                .filter(group -> group.name().equalsIgnoreCase(name.strip()))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(
                        "a group is null, ffdhe2048, ffdhe3072, ffdhe4096, ffdhe6144 or ffdhe8192"));
    }

    static Optional<DhchapGroup> withId(int id) {
        return Stream.of(values()).filter(group -> group.id == id).findAny();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    int id() {
        return id;
    }

    int bits() {
        return bits;
    }
}
