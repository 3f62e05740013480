package io.nvmeof.rdma.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The Base Transport Header, at index 0 of a buffer that views a packet's headers.
 *
 * <pre>
 *  0  opcode | solicited, migration, pad count (2), version (4) | partition key (16)
 *  4  FECN, BECN, reserved (6) | destination queue pair (24)
 *  8  ACK request, reserved (7) | packet sequence number (24)
 * </pre>
 */
public final class Bth {
    public static final int LENGTH = 12;
    /** The word whose low 24 bits are the destination. Its first byte is the one that the ICRC masks. */
    public static final int DESTINATION_OFFSET = 4;

    public static final int QUEUE_PAIR_MASK = 0xFF_FFFF;
    /** The queue pair that takes connection management datagrams. */
    public static final int MANAGEMENT_QUEUE_PAIR = 1;

    private static final int OPCODE_OFFSET = 0;
    private static final int FLAGS_OFFSET = 1;
    private static final int PARTITION_OFFSET = 2;
    private static final int PSN_OFFSET = 8;
    private static final int PAD_SHIFT = 4;
    private static final int PAD_MASK = 0x3;
    private static final int VERSION_MASK = 0xF;
    private static final int DEFAULT_PARTITION = 0xFFFF;
    private static final int PARTITION_MASK = 0x7FFF;
    private static final int ACK_REQUEST = 1 << 31;

    private Bth() {}

    /** Writes the whole header, with the pad count that the payload needs. */
    public static void put(
            MutableDirectBuffer headers,
            Opcode opcode,
            int payloadLength,
            int destination,
            int psn,
            boolean ackRequest) {
        headers.putByte(OPCODE_OFFSET, (byte) opcode.code());
        headers.putByte(FLAGS_OFFSET, (byte) (padFor(payloadLength) << PAD_SHIFT));
        headers.putShort(PARTITION_OFFSET, (short) DEFAULT_PARTITION, BIG_ENDIAN);
        headers.putInt(DESTINATION_OFFSET, destination, BIG_ENDIAN);
        headers.putInt(PSN_OFFSET, ackRequest ? psn | ACK_REQUEST : psn, BIG_ENDIAN);
    }

    /** How many zero bytes bring a payload to a multiple of four. */
    public static int padFor(int payloadLength) {
        return -payloadLength & PAD_MASK;
    }

    /** Null if the opcode is not implemented. */
    public static @Nullable Opcode opcode(DirectBuffer headers) {
        return Opcode.of(Byte.toUnsignedInt(headers.getByte(OPCODE_OFFSET)));
    }

    public static int padCount(DirectBuffer headers) {
        return (headers.getByte(FLAGS_OFFSET) >> PAD_SHIFT) & PAD_MASK;
    }

    public static boolean hasKnownVersion(DirectBuffer headers) {
        return (headers.getByte(FLAGS_OFFSET) & VERSION_MASK) == 0;
    }

    /** Whether the key names the default partition, as a full or a limited member. */
    public static boolean isInDefaultPartition(DirectBuffer headers) {
        return (headers.getShort(PARTITION_OFFSET, BIG_ENDIAN) & PARTITION_MASK) == PARTITION_MASK;
    }

    public static int destination(DirectBuffer headers) {
        return headers.getInt(DESTINATION_OFFSET, BIG_ENDIAN) & QUEUE_PAIR_MASK;
    }

    public static boolean requestsAck(DirectBuffer headers) {
        return (headers.getInt(PSN_OFFSET, BIG_ENDIAN) & ACK_REQUEST) != 0;
    }

    public static int psn(DirectBuffer headers) {
        return headers.getInt(PSN_OFFSET, BIG_ENDIAN) & Psn.MASK;
    }
}
