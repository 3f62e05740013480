package io.nvmeof.target.lab.capture;

import io.nvmeof.rdma.link.Direction;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Builds the blocks of pcapng 1.0, little-endian. Each is valid until the next is begun. */
final class Pcapng {
    /** What a packet's block adds to it, without comments. */
    static final int MAX_PACKET_OVERHEAD_BYTES = 47;

    private static final int SECTION_HEADER = 0x0A0D_0D0A;
    private static final int INTERFACE_DESCRIPTION = 1;
    private static final int INTERFACE_STATISTICS = 5;
    private static final int ENHANCED_PACKET = 6;

    private static final int BYTE_ORDER_MAGIC = 0x1A2B_3C4D;
    private static final short MAJOR_VERSION = 1;
    private static final long UNKNOWN_SECTION_LENGTH = -1;
    private static final short LINK_TYPE_ETHERNET = 1;
    private static final byte NANOSECOND_DIGITS = 9;
    private static final int FLAG_INBOUND = 1;
    private static final int FLAG_OUTBOUND = 2;

    private static final int OPTION_END = 0;
    private static final int OPTION_COMMENT = 1;
    private static final int SECTION_APPLICATION = 4;
    private static final int INTERFACE_NAME = 2;
    private static final int INTERFACE_TIME_RESOLUTION = 9;
    private static final int PACKET_FLAGS = 2;
    private static final int PACKET_DROP_COUNT = 4;
    private static final int STATISTICS_DROPPED = 5;

    private static final int LENGTH_OFFSET = 4;

    private final ByteBuffer block;
    private final UnsafeBuffer view = new UnsafeBuffer();

    Pcapng(int maxBlockBytes) {
        block = ByteBuffer.allocate(maxBlockBytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The same in every file, and it names us. */
    static byte[] sectionHeader() {
        Pcapng writer = new Pcapng(Byte.MAX_VALUE);
        writer.begin(SECTION_HEADER)
                .putInt(BYTE_ORDER_MAGIC)
                .putShort(MAJOR_VERSION)
                .putShort((short) 0);
        writer.block.putLong(UNKNOWN_SECTION_LENGTH);
        writer.putText(SECTION_APPLICATION, "nvmeof");
        return Arrays.copyOf(writer.block.array(), writer.end().capacity());
    }

    DirectBuffer interfaceDescription(String name, int snapBytes) {
        begin(INTERFACE_DESCRIPTION)
                .putShort(LINK_TYPE_ETHERNET)
                .putShort((short) 0)
                .putInt(snapBytes);
        putText(INTERFACE_NAME, name);
        beginOption(INTERFACE_TIME_RESOLUTION, Byte.BYTES).put(NANOSECOND_DIGITS);
        pad();
        return end();
    }

    /** Comments and losses may follow, and then {@link #end}. */
    void beginPacket(int interfaceId, long timeNs, Direction direction, DirectBuffer frame, int snapBytes) {
        int keptBytes = Math.min(frame.capacity(), snapBytes);
        begin(ENHANCED_PACKET).putInt(interfaceId);
        putTime(timeNs);
        block.putInt(keptBytes).putInt(frame.capacity());
        frame.getBytes(0, block, keptBytes);
        pad();
        beginOption(PACKET_FLAGS, Integer.BYTES).putInt(direction == Direction.IN ? FLAG_INBOUND : FLAG_OUTBOUND);
    }

    void addComment(String comment) {
        putText(OPTION_COMMENT, comment);
    }

    void addLosses(long packets) {
        beginOption(PACKET_DROP_COUNT, Long.BYTES).putLong(packets);
    }

    DirectBuffer statistics(long timeNs, long lost, String comment) {
        begin(INTERFACE_STATISTICS).putInt(0);
        putTime(timeNs);
        beginOption(STATISTICS_DROPPED, Long.BYTES).putLong(lost);
        addComment(comment);
        return end();
    }

    DirectBuffer end() {
        beginOption(OPTION_END, 0);
        int length = block.position() + Integer.BYTES;
        block.putInt(length).putInt(LENGTH_OFFSET, length);
        view.wrap(block, 0, length);
        return view;
    }

    private ByteBuffer begin(int type) {
        return block.clear().putInt(type).putInt(0);
    }

    private void putTime(long timeNs) {
        block.putInt((int) (timeNs >>> Integer.SIZE)).putInt((int) timeNs);
    }

    private ByteBuffer beginOption(int code, int length) {
        return block.putShort((short) code).putShort((short) length);
    }

    private void putText(int code, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        beginOption(code, bytes.length).put(bytes);
        pad();
    }

    private void pad() {
        while (block.position() % Integer.BYTES != 0) {
            block.put((byte) 0);
        }
    }
}
