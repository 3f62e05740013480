package io.nvmeof.target.spec;

import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A completion queue entry, which is the response to a command. */
public final class Cqe {
    public static final int BYTES = 16;

    /** The queue head in a Connect's response when the controller agrees to do without SQ flow control. */
    public static final int NO_FLOW_CONTROL = 0xFFFF;

    private static final int RESULT = 0;
    private static final int SQ_HEAD = 8;
    private static final int SQ_ID = 10;
    private static final int COMMAND_ID = 12;
    private static final int STATUS_AND_PHASE = 14;
    private static final MutableDirectBuffer NOTHING = new UnsafeBuffer(new byte[0]);

    private MutableDirectBuffer buffer = NOTHING;
    private int offset;

    /** Makes a zeroed entry with a buffer of its own. */
    public static Cqe allocate() {
        return new Cqe().wrap(new UnsafeBuffer(new byte[BYTES]), 0);
    }

    public Cqe wrap(MutableDirectBuffer newBuffer, int newOffset) {
        buffer = newBuffer;
        offset = newOffset;
        return this;
    }

    public MutableDirectBuffer buffer() {
        return buffer;
    }

    public void copyTo(MutableDirectBuffer target, int targetOffset) {
        target.putBytes(targetOffset, buffer, offset, BYTES);
    }

    /** Dwords 0 and 1. */
    public long result() {
        return buffer.getLong(offset + RESULT);
    }

    public Cqe result(long value) {
        buffer.putLong(offset + RESULT, value);
        return this;
    }

    public int sqHead() {
        return Fields.getU16(buffer, offset + SQ_HEAD);
    }

    public Cqe sqHead(int value) {
        return u16(SQ_HEAD, value);
    }

    public Cqe sqId(int value) {
        return u16(SQ_ID, value);
    }

    public int commandId() {
        return Fields.getU16(buffer, offset + COMMAND_ID);
    }

    public Cqe commandId(int value) {
        return u16(COMMAND_ID, value);
    }

    /** As in {@link Status}: without the phase bit, which fabrics do not use. */
    public int status() {
        return Fields.getU16(buffer, offset + STATUS_AND_PHASE) >>> 1;
    }

    public Cqe status(int value) {
        return u16(STATUS_AND_PHASE, value << 1);
    }

    private Cqe u16(int field, int value) {
        buffer.putShort(offset + field, (short) value);
        return this;
    }
}
