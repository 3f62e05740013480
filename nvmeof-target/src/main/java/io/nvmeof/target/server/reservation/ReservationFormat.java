package io.nvmeof.target.server.reservation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nvmeof.target.spec.ReservationType;
import java.io.IOException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/** The text of a reservation file, which docs/reference/images.md describes. */
final class ReservationFormat {
    private static final int VERSION = 1;
    private static final String TITLE = "nvmeof reservations ";
    private static final Pattern FIRST_LINE = Pattern.compile(TITLE + "(\\d{1,9})\n");
    private static final String ID = "[0-9a-f-]{36}";
    private static final Pattern REGISTRANT = Pattern.compile("registrant (" + ID + ") ([0-9a-f]{16})\n");
    private static final Pattern WHOLE = Pattern.compile("(?<body>" + TITLE + VERSION + "\n"
            + "namespace (?<namespace>" + ID + ")\n"
            + "generation (?<generation>\\d{1,10})\n"
            + "(?:reservation (?<type>[1-6])(?: (?<holder>" + ID + "))?\n)?"
            + "(?:" + REGISTRANT + ")*+)"
            + "crc32c (?<checksum>[0-9a-f]{8})\n");
    private static final String DAMAGED = "it is damaged; restore it, or delete it to start with no reservations";

    private ReservationFormat() {}

    static String encode(UUID namespace, ReservationState state) {
        StringBuilder text = new StringBuilder(TITLE + VERSION + "\n");
        text.append("namespace " + namespace + "\n");
        text.append("generation " + Integer.toUnsignedString(state.generation()) + "\n");
        if (state.type() != null) {
            String holder = state.holder() == null ? "" : " " + state.holder();
            text.append("reservation " + state.type().code() + holder + "\n");
        }
        state.keys().forEach((host, key) -> text.append("registrant %s %016x\n".formatted(host, key)));
        return text + "crc32c " + checksum(text.toString()) + "\n";
    }

    /** Throws with the cause and the cure. */
    static ReservationState decode(UUID namespace, String text) throws IOException {
        Matcher title = FIRST_LINE.matcher(text);
        if (title.lookingAt() && Integer.parseInt(title.group(1)) > VERSION) {
            throw new IOException("it has version " + title.group(1) + " of the format; use a newer nvmeof");
        }
        Matcher parts = WHOLE.matcher(text);
        if (!parts.matches() || !parts.group("checksum").equals(checksum(parts.group("body")))) {
            throw new IOException(DAMAGED);
        }
        if (!parts.group("namespace").equals(namespace.toString())) {
            throw new IOException("it belongs to the namespace with UUID " + parts.group("namespace") + ", not "
                    + namespace + "; use that UUID, or delete the file to start with no reservations");
        }
        try {
            return stateOf(parts);
        } catch (IllegalArgumentException e) {
            throw new IOException(DAMAGED, e);
        }
    }

    private static ReservationState stateOf(Matcher parts) {
        Map<UUID, Long> keys = new LinkedHashMap<>();
        Matcher registrant = REGISTRANT.matcher(parts.group("body"));
        while (registrant.find()) {
            keys.put(UUID.fromString(registrant.group(1)), HexFormat.fromHexDigitsToLong(registrant.group(2)));
        }
        String type = parts.group("type");
        String holder = parts.group("holder");
        return new ReservationState(
                Integer.parseUnsignedInt(parts.group("generation")),
                true,
                keys,
                type == null
                        ? null
                        : ReservationType.ofCode(Integer.parseInt(type)).orElseThrow(),
                holder == null ? null : UUID.fromString(holder));
    }

    private static String checksum(String body) {
        CRC32C crc = new CRC32C();
        crc.update(body.getBytes(ISO_8859_1));
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }
}
