package io.nvmeof.rdma.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/** The BTH opcodes that are implemented, each with the layout of its packet. */
public enum Opcode {
    SEND_FIRST(0x00, Family.SEND, Position.FIRST, Trailer.NONE),
    SEND_MIDDLE(0x01, Family.SEND, Position.MIDDLE, Trailer.NONE),
    SEND_LAST(0x02, Family.SEND, Position.LAST, Trailer.NONE),
    SEND_LAST_IMMEDIATE(0x03, Family.SEND, Position.LAST, Trailer.IMMEDIATE),
    SEND_ONLY(0x04, Family.SEND, Position.ONLY, Trailer.NONE),
    SEND_ONLY_IMMEDIATE(0x05, Family.SEND, Position.ONLY, Trailer.IMMEDIATE),
    WRITE_FIRST(0x06, Family.WRITE, Position.FIRST, Trailer.NONE),
    WRITE_MIDDLE(0x07, Family.WRITE, Position.MIDDLE, Trailer.NONE),
    WRITE_LAST(0x08, Family.WRITE, Position.LAST, Trailer.NONE),
    WRITE_LAST_IMMEDIATE(0x09, Family.WRITE, Position.LAST, Trailer.IMMEDIATE),
    WRITE_ONLY(0x0A, Family.WRITE, Position.ONLY, Trailer.NONE),
    WRITE_ONLY_IMMEDIATE(0x0B, Family.WRITE, Position.ONLY, Trailer.IMMEDIATE),
    READ_REQUEST(0x0C, Family.READ_REQUEST, Position.ONLY, Trailer.NONE),
    READ_RESPONSE_FIRST(0x0D, Family.READ_RESPONSE, Position.FIRST, Trailer.NONE),
    READ_RESPONSE_MIDDLE(0x0E, Family.READ_RESPONSE, Position.MIDDLE, Trailer.NONE),
    READ_RESPONSE_LAST(0x0F, Family.READ_RESPONSE, Position.LAST, Trailer.NONE),
    READ_RESPONSE_ONLY(0x10, Family.READ_RESPONSE, Position.ONLY, Trailer.NONE),
    ACKNOWLEDGE(0x11, Family.ACKNOWLEDGE, Position.ONLY, Trailer.NONE),
    SEND_LAST_INVALIDATE(0x16, Family.SEND, Position.LAST, Trailer.INVALIDATE),
    SEND_ONLY_INVALIDATE(0x17, Family.SEND, Position.ONLY, Trailer.INVALIDATE),
    DATAGRAM_SEND(0x64, Family.DATAGRAM, Position.ONLY, Trailer.NONE),
    CONGESTION_NOTIFICATION(0x81, Family.NOTIFICATION, Position.ONLY, Trailer.NONE);

    /** The kind of message that a packet is part of. */
    public enum Family {
        SEND,
        WRITE,
        READ_REQUEST,
        READ_RESPONSE,
        ACKNOWLEDGE,
        DATAGRAM,
        NOTIFICATION
    }

    /** The four bytes that may end the headers of a message's last packet. */
    public enum Trailer {
        NONE,
        IMMEDIATE,
        INVALIDATE
    }

    private enum Position {
        FIRST,
        MIDDLE,
        LAST,
        ONLY
    }

    private static final @Nullable Opcode[] BY_CODE = new Opcode[1 << Byte.SIZE];

    static {
        for (Opcode opcode : values()) {
            BY_CODE[opcode.code] = opcode;
        }
    }

    private final int code;
    private final Family family;
    private final Trailer trailer;
    private final boolean first;
    private final boolean last;
    private final int headerLength;

    Opcode(int code, Family family, Position position, Trailer trailer) {
        this.code = code;
        this.family = family;
        this.trailer = trailer;
        first = position == Position.FIRST || position == Position.ONLY;
        last = position == Position.LAST || position == Position.ONLY;
        int extensionLength = switch (family) {
            case SEND -> 0;
            case WRITE, READ_REQUEST -> first ? Reth.LENGTH : 0;
            case READ_RESPONSE, ACKNOWLEDGE -> position == Position.MIDDLE ? 0 : Aeth.LENGTH;
            case DATAGRAM -> Deth.LENGTH;
            case NOTIFICATION -> Cnp.RESERVED_LENGTH;
        };
        headerLength = Bth.LENGTH + extensionLength + (trailer == Trailer.NONE ? 0 : Integer.BYTES);
    }

    /** The opcode with this code, from 0 to 255, or null if it is not implemented. */
    public static @Nullable Opcode of(int code) {
        return BY_CODE[code];
    }

    /** The opcode of one packet of a SEND. The trailer counts only on the last one. */
    public static Opcode send(boolean first, boolean last, Trailer trailer) {
        if (!last) {
            return first ? SEND_FIRST : SEND_MIDDLE;
        }
        return switch (trailer) {
            case NONE -> first ? SEND_ONLY : SEND_LAST;
            case IMMEDIATE -> first ? SEND_ONLY_IMMEDIATE : SEND_LAST_IMMEDIATE;
            case INVALIDATE -> first ? SEND_ONLY_INVALIDATE : SEND_LAST_INVALIDATE;
        };
    }

    /** The opcode of one packet of a WRITE. The trailer counts only on the last one. */
    public static Opcode write(boolean first, boolean last, Trailer trailer) {
        if (!last) {
            return first ? WRITE_FIRST : WRITE_MIDDLE;
        }
        if (trailer == Trailer.IMMEDIATE) {
            return first ? WRITE_ONLY_IMMEDIATE : WRITE_LAST_IMMEDIATE;
        }
        return first ? WRITE_ONLY : WRITE_LAST;
    }

    public static Opcode readResponse(boolean first, boolean last) {
        if (!last) {
            return first ? READ_RESPONSE_FIRST : READ_RESPONSE_MIDDLE;
        }
        return first ? READ_RESPONSE_ONLY : READ_RESPONSE_LAST;
    }

    public int code() {
        return code;
    }

    public Family family() {
        return family;
    }

    public Trailer trailer() {
        return trailer;
    }

    public boolean isFirst() {
        return first;
    }

    public boolean isLast() {
        return last;
    }

    /** The length of the BTH and all extension headers. */
    public int headerLength() {
        return headerLength;
    }

    /** The immediate value or the key to invalidate, from headers that start at index 0. */
    public int trailerValue(DirectBuffer headers) {
        return headers.getInt(headerLength - Integer.BYTES, BIG_ENDIAN);
    }

    public void putTrailerValue(MutableDirectBuffer headers, int value) {
        headers.putInt(headerLength - Integer.BYTES, value, BIG_ENDIAN);
    }
}
