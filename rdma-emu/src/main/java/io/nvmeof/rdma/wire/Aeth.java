package io.nvmeof.rdma.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The ACK Extended Transport Header, after the BTH: a syndrome byte and a 24-bit message sequence number. */
public final class Aeth {
    public static final int LENGTH = 4;

    /** An ACK that sets no limit on the peer's SENDs. */
    public static final int ACK = 0x1F;

    public static final int NAK_SEQUENCE = 0x60;
    public static final int NAK_INVALID_REQUEST = 0x61;
    public static final int NAK_ACCESS = 0x62;
    public static final int NAK_OPERATIONAL = 0x63;

    private static final int OFFSET = Bth.LENGTH;
    private static final int SYNDROME_SHIFT = 24;
    private static final int MSN_MASK = 0xFF_FFFF;
    private static final int KIND_MASK = 0xE0;
    private static final int KIND_ACK = 0x00;
    private static final int KIND_RNR = 0x20;
    private static final int[] RNR_WAIT_US = {
        655_360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1_280, 1_920, 2_560, 3_840, 5_120, 7_680,
        10_240, 15_360, 20_480, 30_720, 40_960, 61_440, 81_920, 122_880, 163_840, 245_760, 327_680, 491_520
    };

    private Aeth() {}

    public static void put(MutableDirectBuffer headers, int syndrome, int msn) {
        headers.putInt(OFFSET, syndrome << SYNDROME_SHIFT | (msn & MSN_MASK), BIG_ENDIAN);
    }

    public static int syndrome(DirectBuffer headers) {
        return Byte.toUnsignedInt(headers.getByte(OFFSET));
    }

    public static boolean isAck(int syndrome) {
        return (syndrome & KIND_MASK) == KIND_ACK;
    }

    /** Whether the syndrome says "receiver not ready". */
    public static boolean isRnr(int syndrome) {
        return (syndrome & KIND_MASK) == KIND_RNR;
    }

    /** The RNR syndrome that asks for the wait with this code, from 0 to 31. */
    public static int rnr(int waitCode) {
        return KIND_RNR | Objects.checkIndex(waitCode, RNR_WAIT_US.length);
    }

    public static long rnrWaitNs(int syndrome) {
        return TimeUnit.MICROSECONDS.toNanos(RNR_WAIT_US[syndrome & ~KIND_MASK]);
    }
}
