package io.nvmeof.rdma.link.socket;

import org.agrona.BitUtil;
import org.agrona.BufferUtil;
import org.agrona.concurrent.UnsafeBuffer;

/** The off-heap {@code mmsghdr} array of sendmmsg and recvmmsg, with the names, controls and vectors it points to. */
public class Messages {
    /** Where a control message's data starts. */
    public static final int CONTROL_HEADER_BYTES = 16;

    protected static final int CONTROL_LEVEL_OFFSET = 8;
    protected static final int CONTROL_TYPE_OFFSET = 12;

    private static final int HEADER_BYTES = 64;
    private static final int NAME_POINTER_OFFSET = 0;
    private static final int NAME_LENGTH_OFFSET = 8;
    private static final int VECTORS_POINTER_OFFSET = 16;
    private static final int VECTOR_COUNT_OFFSET = 24;
    private static final int CONTROLS_POINTER_OFFSET = 32;
    private static final int CONTROLS_LENGTH_OFFSET = 40;
    private static final int FLAGS_OFFSET = 48;
    private static final int RECEIVED_LENGTH_OFFSET = 56;
    private static final int MSG_TRUNC = 0x20;

    private static final int VECTOR_BYTES = 16;
    private static final int VECTOR_LENGTH_OFFSET = 8;

    protected final UnsafeBuffer names;
    protected final UnsafeBuffer controls;
    private final UnsafeBuffer headers;
    private final UnsafeBuffer vectors;
    private final int nameBytes;
    private final int controlsBytes;

    /** Each message has room for a name and for controls of these sizes, which may be zero. */
    public Messages(int messageCount, int vectorCount, int nameBytes, int controlsBytes) {
        this.nameBytes = nameBytes;
        this.controlsBytes = controlsBytes;
        headers = allocate(messageCount * HEADER_BYTES);
        names = allocate(messageCount * nameBytes);
        controls = allocate(messageCount * controlsBytes);
        vectors = allocate(vectorCount * VECTOR_BYTES);
        for (int message = 0; message < messageCount; message++) {
            int header = message * HEADER_BYTES;
            headers.putLong(header + NAME_POINTER_OFFSET, names.addressOffset() + (long) message * nameBytes);
            headers.putLong(
                    header + CONTROLS_POINTER_OFFSET, controls.addressOffset() + (long) message * controlsBytes);
            resetLengths(message);
        }
    }

    public final long address(int message) {
        return headers.addressOffset() + (long) message * HEADER_BYTES;
    }

    public final void setVector(int vector, long address, long length) {
        vectors.putLong(vector * VECTOR_BYTES, address);
        vectors.putLong(vector * VECTOR_BYTES + VECTOR_LENGTH_OFFSET, length);
    }

    public final void useVectors(int message, int firstVector, int count) {
        int header = message * HEADER_BYTES;
        headers.putLong(header + VECTORS_POINTER_OFFSET, vectors.addressOffset() + (long) firstVector * VECTOR_BYTES);
        headers.putLong(header + VECTOR_COUNT_OFFSET, count);
    }

    /** Undoes what receiving a message did to its row. */
    public final void resetLengths(int message) {
        headers.putInt(message * HEADER_BYTES + NAME_LENGTH_OFFSET, nameBytes);
        setControlsLength(message, controlsBytes);
    }

    public final int receivedLength(int message) {
        return headers.getInt(message * HEADER_BYTES + RECEIVED_LENGTH_OFFSET);
    }

    public final boolean isTruncated(int message) {
        return (headers.getInt(message * HEADER_BYTES + FLAGS_OFFSET) & MSG_TRUNC) != 0;
    }

    /** Two bytes from the data of a message's first control. */
    public final short firstControlShort(int message, int offset) {
        return controls.getShort(message * controlsBytes + CONTROL_HEADER_BYTES + offset);
    }

    /** Appends a control message, and returns where its data goes. */
    protected final int addControl(int message, SocketOption type, int dataBytes) {
        int used = controlsLength(message);
        int control = message * controlsBytes + used;
        int length = CONTROL_HEADER_BYTES + dataBytes;
        controls.putLong(control, length);
        controls.putInt(control + CONTROL_LEVEL_OFFSET, type.level());
        controls.putInt(control + CONTROL_TYPE_OFFSET, type.number());
        setControlsLength(message, used + BitUtil.align(length, Long.BYTES));
        return control + CONTROL_HEADER_BYTES;
    }

    protected final int controlsLength(int message) {
        return (int) headers.getLong(message * HEADER_BYTES + CONTROLS_LENGTH_OFFSET);
    }

    protected final void setControlsLength(int message, int length) {
        headers.putLong(message * HEADER_BYTES + CONTROLS_LENGTH_OFFSET, length);
    }

    private static UnsafeBuffer allocate(int bytes) {
        return new UnsafeBuffer(BufferUtil.allocateDirectAligned(bytes, BitUtil.CACHE_LINE_LENGTH));
    }
}
