package io.nvmeof.target.protocol.auth;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** A secret as {@code nvme gen-dhchap-key} prints it. Neither its {@code toString} nor any error shows the secret. */
public final class DhchapKey {
    private static final Pattern FORMAT = Pattern.compile("DHHC-1:(?<transform>0[0-3]):(?<base64>[A-Za-z0-9+/=]+):?");
    private static final Set<Integer> SECRET_SIZES = Set.of(32, 48, 64);
    private static final String CURE = "; copy the whole line that `nvme gen-dhchap-key` prints";

    private final byte[] secret;
    private final @Nullable DhchapHash transform;

    private DhchapKey(byte[] secret, @Nullable DhchapHash transform) {
        this.secret = secret;
        this.transform = transform;
    }

    /**
     * Reads {@code DHHC-1:NN:BASE64:}, with any white space around it.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static DhchapKey parse(String text) {
        Matcher parts = FORMAT.matcher(text.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException("a key looks like DHHC-1:00:BASE64: with 00 to 03" + CURE);
        }
        byte[] decoded = decode(parts.group("base64"));
        int secretBytes = decoded.length - Integer.BYTES;
        if (!SECRET_SIZES.contains(secretBytes)) {
            throw new IllegalArgumentException("the key does not hold a secret of 32, 48 or 64 bytes" + CURE);
        }
        CRC32 crc = new CRC32();
        crc.update(decoded, 0, secretBytes);
        if (ByteBuffer.wrap(decoded).order(LITTLE_ENDIAN).getInt(secretBytes) != (int) crc.getValue()) {
            throw new IllegalArgumentException("the key's checksum is wrong" + CURE);
        }
        int transformId = Integer.parseInt(parts.group("transform"));
        return new DhchapKey(
                Arrays.copyOf(decoded, secretBytes),
                DhchapHash.withId(transformId).orElse(null));
    }

    @Override
    public String toString() {
        return "DHHC-1:(hidden)";
    }

    /** The key that the end with this name computes its responses with. */
    byte[] bytesFor(String nqn) {
        return transform == null
                ? secret.clone()
                : transform.hmac(secret, (nqn + "NVMe-over-Fabrics").getBytes(StandardCharsets.UTF_8));
    }

    private static byte[] decode(String base64) {
        try {
            return Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException _) {
            // Its message quotes the text, so it is not kept as the cause.
            throw new IllegalArgumentException("the key is not valid Base64" + CURE);
        }
    }
}
