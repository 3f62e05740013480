package io.nvmeof.target.spec;

import static java.nio.ByteOrder.BIG_ENDIAN;

import java.nio.charset.StandardCharsets;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** Reads and writes the text and identifier fields of data structures. */
public final class Fields {
    public static final int UUID_BYTES = 16;

    private Fields() {}

    /** Writes ASCII text and pads it with spaces. Throws if it does not fit. */
    public static void putPadded(MutableDirectBuffer buffer, int offset, int width, String text) {
        put(buffer, offset, width, text.getBytes(StandardCharsets.US_ASCII), (byte) ' ');
    }

    /** Writes UTF-8 text and fills the field with NULs. Throws unless it fits with at least one. */
    public static void putTerminated(MutableDirectBuffer buffer, int offset, int width, String text) {
        put(buffer, offset, width - 1, text.getBytes(StandardCharsets.UTF_8), (byte) 0);
        buffer.putByte(offset + width - 1, (byte) 0);
    }

    /** Reads up to the first NUL or the field's end. A peer's text needs {@link Printable#of} before it is shown. */
    public static String getTerminated(DirectBuffer buffer, int offset, int width) {
        int length = 0;
        while (length < width && buffer.getByte(offset + length) != 0) {
            length++;
        }
        return buffer.getStringWithoutLengthUtf8(offset, length);
    }

    /** Like {@link #getTerminated}, and drops the spaces at the end. */
    public static String getPadded(DirectBuffer buffer, int offset, int width) {
        return getTerminated(buffer, offset, width).stripTrailing();
    }

    /** Writes 16 bytes in the order that a UUID's text shows them. */
    public static void putUuid(MutableDirectBuffer buffer, int offset, UUID uuid) {
        buffer.putLong(offset, uuid.getMostSignificantBits(), BIG_ENDIAN);
        buffer.putLong(offset + Long.BYTES, uuid.getLeastSignificantBits(), BIG_ENDIAN);
    }

    public static UUID getUuid(DirectBuffer buffer, int offset) {
        return new UUID(buffer.getLong(offset, BIG_ENDIAN), buffer.getLong(offset + Long.BYTES, BIG_ENDIAN));
    }

    public static int getU8(DirectBuffer buffer, int offset) {
        return Byte.toUnsignedInt(buffer.getByte(offset));
    }

    public static int getU16(DirectBuffer buffer, int offset) {
        return Short.toUnsignedInt(buffer.getShort(offset));
    }

    public static long getU32(DirectBuffer buffer, int offset) {
        return Integer.toUnsignedLong(buffer.getInt(offset));
    }

    private static void put(MutableDirectBuffer buffer, int offset, int width, byte[] text, byte padding) {
        if (text.length > width) {
            throw new IllegalArgumentException("text of " + text.length + " bytes does not fit in " + width);
        }
        buffer.putBytes(offset, text);
        buffer.setMemory(offset + text.length, width - text.length, padding);
    }
}
