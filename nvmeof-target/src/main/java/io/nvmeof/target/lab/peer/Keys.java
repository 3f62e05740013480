package io.nvmeof.target.lab.peer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nvmeof.rdma.Gid;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What one of perftest's ends tells the other about a queue pair and its buffer.
 *
 * @param reads how many READs the sender answers at once
 */
record Keys(int reads, int queuePair, int psn, int remoteKey, long address, Gid gid) {
    /** What a client with -R sends until it has a queue pair. */
    static final Keys NONE = new Keys(0, 0, 0, 0, 0, new Gid(0, 0));

    static final int TEXT_BYTES = 108;
    static final int BINARY_BYTES = 56;

    // The binary form, big-endian. A LID comes first, and the number of a shared queue and a GID's index last.
    private static final int READS = 4;
    private static final int QUEUE_PAIR = 8;
    private static final int PSN = 12;
    private static final int REMOTE_KEY = 16;
    private static final int ADDRESS = 24;
    private static final int GID = 32;

    private static final int HEX = 16;
    private static final HexFormat GID_TEXT = HexFormat.ofDelimiter(":");
    private static final Pattern TEXT =
            Pattern.compile(("x{4}:(?<reads>x{4}):(?<pair>x{6}):(?<psn>x{6}):(?<key>x{8}):(?<address>x{16})"
                            + ":(?<gid>x{2}(?::x{2}){15}):x{8}:\0")
                    .replace("x", "[0-9a-f]"));

    static Keys ofBinary(ByteBuffer message) {
        return new Keys(
                message.getInt(READS),
                message.getInt(QUEUE_PAIR),
                message.getInt(PSN),
                message.getInt(REMOTE_KEY),
                message.getLong(ADDRESS),
                new Gid(message.getLong(GID), message.getLong(GID + Long.BYTES)));
    }

    static Optional<Keys> ofText(ByteBuffer message) {
        Matcher fields = TEXT.matcher(ISO_8859_1.decode(message));
        if (!fields.matches()) {
            return Optional.empty();
        }
        ByteBuffer gid = ByteBuffer.wrap(GID_TEXT.parseHex(fields.group("gid")));
        return Optional.of(new Keys(
                Integer.parseInt(fields.group("reads"), HEX),
                Integer.parseInt(fields.group("pair"), HEX),
                Integer.parseInt(fields.group("psn"), HEX),
                Integer.parseUnsignedInt(fields.group("key"), HEX),
                Long.parseUnsignedLong(fields.group("address"), HEX),
                new Gid(gid.getLong(), gid.getLong())));
    }

    ByteBuffer toBinary() {
        return ByteBuffer.allocate(BINARY_BYTES)
                .putInt(READS, reads)
                .putInt(QUEUE_PAIR, queuePair)
                .putInt(PSN, psn)
                .putInt(REMOTE_KEY, remoteKey)
                .putLong(ADDRESS, address)
                .putLong(GID, gid.high())
                .putLong(GID + Long.BYTES, gid.low());
    }

    ByteBuffer toText() {
        String gidText = GID_TEXT.formatHex(toBinary().array(), GID, GID + Gid.BYTES);
        return ByteBuffer.wrap("0000:%04x:%06x:%06x:%08x:%016x:%s:00000000:\0"
                .formatted(reads, queuePair, psn, remoteKey, address, gidText)
                .getBytes(ISO_8859_1));
    }
}
