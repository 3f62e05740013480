package io.nvmeof.target.protocol.auth;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The hash functions of DH-HMAC-CHAP. */
public enum DhchapHash {
    SHA256(1, 256),
    SHA384(2, 384),
    SHA512(3, 512);

    private final int id;
    private final int bits;

    DhchapHash(int id, int bits) {
        this.id = id;
        this.bits = bits;
    }

    /**
     * Takes {@code sha256}, {@code SHA-256} or nvmet's {@code hmac(sha256)}, and the same for the others.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static DhchapHash parse(String name) {
        String bare = name.strip().replaceFirst("(?i)^hmac\\((.*)\\)$", "$1").replace("-", "");
        // The text is not quoted, since it may be a key in the wrong place.
        return Stream.of(values())
                .filter(hash -> hash.name().equalsIgnoreCase(bare))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("a hash is sha256, sha384 or sha512"));
    }

    static Optional<DhchapHash> withId(int id) {
        return Stream.of(values()).filter(hash -> hash.id == id).findAny();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    int id() {
        return id;
    }

    int bytes() {
        return bits / Byte.SIZE;
    }

    byte[] digest(byte[] data) {
        try {
            return MessageDigest.getInstance("SHA-" + bits).digest(data);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this Java runtime lacks " + this, e);
        }
    }

    byte[] hmac(byte[] key, byte[]... parts) {
        try {
            Mac mac = Mac.getInstance("HmacSHA" + bits);
            mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
            for (byte[] part : parts) {
                mac.update(part);
            }
            return mac.doFinal();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this Java runtime lacks HMAC with " + this, e);
        }
    }
}
