package io.nvmeof.rdma.link.raw;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The Ethernet header: destination, source, perhaps an IEEE 802.1Q tag, and the type. */
final class Ethernet {
    static final int DESTINATION_OFFSET = 0;
    static final int SOURCE_OFFSET = 6;
    static final int TYPE_OFFSET = 12;
    static final int HEADER_BYTES = 14;
    static final int TAG_BYTES = 4;
    static final int MIN_FRAME_BYTES = 60;

    static final int TYPE_VLAN = 0x8100;
    static final int TYPE_MAC_CONTROL = 0x8808;
    static final int TYPE_ROCE = 0x8915;

    static final int PRIORITIES = 8;
    static final int TAG_PRIORITY_SHIFT = 13;
    static final int TAG_VLAN_MASK = 0xFFF;

    private Ethernet() {}

    static long getAddress(DirectBuffer buffer, int offset) {
        return (long) getShort(buffer, offset) << Integer.SIZE
                | Integer.toUnsignedLong(buffer.getInt(offset + Short.BYTES, BIG_ENDIAN));
    }

    static void putAddress(MutableDirectBuffer buffer, int offset, long bits) {
        putShort(buffer, offset, (int) (bits >>> Integer.SIZE));
        buffer.putInt(offset + Short.BYTES, (int) bits, BIG_ENDIAN);
    }

    static int getShort(DirectBuffer buffer, int offset) {
        return Short.toUnsignedInt(buffer.getShort(offset, BIG_ENDIAN));
    }

    static void putShort(MutableDirectBuffer buffer, int offset, int value) {
        buffer.putShort(offset, (short) value, BIG_ENDIAN);
    }
}
