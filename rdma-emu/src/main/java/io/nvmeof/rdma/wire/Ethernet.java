package io.nvmeof.rdma.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * What IEEE 802.3 and 802.1Q fix. A frame has a destination, a source, perhaps a tag, a type, a payload, and a frame
 * check sequence (FCS). The FCS is on a wire and in a switch's buffer, but not in a socket's frames or in a capture.
 */
public final class Ethernet {
    public static final int DESTINATION_OFFSET = 0;
    public static final int SOURCE_OFFSET = 6;
    public static final int TYPE_OFFSET = 12;
    public static final int HEADER_BYTES = 14;
    public static final int TAG_BYTES = 4;
    public static final int FCS_BYTES = 4;
    public static final int HEADER_AND_FCS_BYTES = HEADER_BYTES + FCS_BYTES;
    public static final int MIN_FRAME_WITH_FCS_BYTES = 64;
    public static final int MIN_FRAME_WITHOUT_FCS_BYTES = MIN_FRAME_WITH_FCS_BYTES - FCS_BYTES;

    /** The preamble and the gap between frames, which take time on a wire and no room in a buffer. */
    public static final int SPACING_BYTES = 20;

    public static final int TYPE_IPV4 = 0x0800;
    public static final int TYPE_VLAN = 0x8100;
    public static final int TYPE_IPV6 = 0x86DD;
    public static final int TYPE_MAC_CONTROL = 0x8808;
    public static final int TYPE_LOCAL_EXPERIMENTAL = 0x88B5;
    public static final int TYPE_ROCE = 0x8915;

    public static final int PRIORITIES = 8;
    public static final int TAG_PRIORITY_SHIFT = 13;
    public static final int TAG_VLAN_MASK = 0xFFF;

    /** A pause is counted in quanta, each the time of 512 bits. */
    public static final int QUANTUM_BYTES = 64;

    public static final int MAX_QUANTA = 0xFFFF;

    private Ethernet() {}

    /** Sets of priorities are masks, with bit 0 for priority 0. */
    public static boolean includes(int priorities, int priority) {
        return (priorities & (1 << priority)) != 0;
    }

    public static long getAddress(DirectBuffer buffer, int offset) {
        return (long) getShort(buffer, offset) << Integer.SIZE
                | Integer.toUnsignedLong(buffer.getInt(offset + Short.BYTES, BIG_ENDIAN));
    }

    public static void putAddress(MutableDirectBuffer buffer, int offset, long bits) {
        putShort(buffer, offset, (int) (bits >>> Integer.SIZE));
        buffer.putInt(offset + Short.BYTES, (int) bits, BIG_ENDIAN);
    }

    public static int getShort(DirectBuffer buffer, int offset) {
        return Short.toUnsignedInt(buffer.getShort(offset, BIG_ENDIAN));
    }

    public static void putShort(MutableDirectBuffer buffer, int offset, int value) {
        buffer.putShort(offset, (short) value, BIG_ENDIAN);
    }
}
