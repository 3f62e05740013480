package io.nvmeof.rdma.cm;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.verbs.ManagementPort;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** One connection management datagram: its header, and the fields that every message starts with. Big-endian. */
final class Mad {
    static final int REQUEST = 0x10;
    static final int REJECT = 0x12;
    static final int REPLY = 0x13;
    static final int READY_TO_USE = 0x14;
    static final int DISCONNECT_REQUEST = 0x15;
    static final int DISCONNECT_REPLY = 0x16;

    /** Base version 1, class 7 (connection management), class version 2, method 3 (send). */
    private static final int PREAMBLE = 0x01_07_02_03;

    private static final int PREAMBLE_OFFSET = 0;
    private static final int TRANSACTION_OFFSET = 8;
    private static final int ATTRIBUTE_OFFSET = 16;
    private static final int HEADER_BYTES = 24;

    // All other offsets count from the end of the header.
    private static final int SENDER_ID_OFFSET = 0;
    private static final int RECEIVER_ID_OFFSET = 4;
    private static final Field DISCONNECT_QUEUE_PAIR = Field.uint24(8);

    private final UnsafeBuffer bytes = new UnsafeBuffer(new byte[ManagementPort.MAD_BYTES]);

    /** A run of bits within the four bytes at an offset, counted from their top bit as the specification does. */
    record Field(int offset, int firstBit, int bitCount) {
        static Field uint8(int offset) {
            return new Field(offset, 0, Byte.SIZE);
        }

        static Field uint16(int offset) {
            return new Field(offset, 0, Short.SIZE);
        }

        static Field uint24(int offset) {
            return new Field(offset, 0, Short.SIZE + Byte.SIZE);
        }

        private int shift() {
            return Integer.SIZE - firstBit - bitCount;
        }

        private int mask() {
            return (1 << bitCount) - 1;
        }
    }

    Mad(DirectBuffer received) {
        bytes.putBytes(0, received, 0, ManagementPort.MAD_BYTES);
    }

    Mad(int attribute, long transaction, int senderId, int receiverId) {
        bytes.putInt(PREAMBLE_OFFSET, PREAMBLE, BIG_ENDIAN);
        bytes.putLong(TRANSACTION_OFFSET, transaction, BIG_ENDIAN);
        bytes.putShort(ATTRIBUTE_OFFSET, (short) attribute, BIG_ENDIAN);
        bytes.putInt(HEADER_BYTES + SENDER_ID_OFFSET, senderId, BIG_ENDIAN);
        bytes.putInt(HEADER_BYTES + RECEIVER_ID_OFFSET, receiverId, BIG_ENDIAN);
    }

    /** An empty message that answers this one. */
    Mad answer(int attribute) {
        return new Mad(attribute, transaction(), /* senderId= */ receiverId(), /* receiverId= */ senderId());
    }

    DirectBuffer bytes() {
        return bytes;
    }

    boolean isConnectionManagement() {
        return bytes.getInt(PREAMBLE_OFFSET, BIG_ENDIAN) == PREAMBLE;
    }

    int attribute() {
        return Short.toUnsignedInt(bytes.getShort(ATTRIBUTE_OFFSET, BIG_ENDIAN));
    }

    long transaction() {
        return bytes.getLong(TRANSACTION_OFFSET, BIG_ENDIAN);
    }

    int senderId() {
        return bytes.getInt(HEADER_BYTES + SENDER_ID_OFFSET, BIG_ENDIAN);
    }

    /** Zero in a request. */
    int receiverId() {
        return bytes.getInt(HEADER_BYTES + RECEIVER_ID_OFFSET, BIG_ENDIAN);
    }

    /** The receiver's queue pair, which a disconnect request must name. */
    int disconnectedQueuePair() {
        return get(DISCONNECT_QUEUE_PAIR);
    }

    void setDisconnectedQueuePair(int number) {
        put(DISCONNECT_QUEUE_PAIR, number);
    }

    int get(Field field) {
        return (bytes.getInt(HEADER_BYTES + field.offset(), BIG_ENDIAN) >>> field.shift()) & field.mask();
    }

    /** Fills in a field that is still zero. */
    void put(Field field, int value) {
        int index = HEADER_BYTES + field.offset();
        bytes.putInt(index, bytes.getInt(index, BIG_ENDIAN) | (value & field.mask()) << field.shift(), BIG_ENDIAN);
    }

    long getLong(int offset) {
        return bytes.getLong(HEADER_BYTES + offset, BIG_ENDIAN);
    }

    void putLong(int offset, long value) {
        bytes.putLong(HEADER_BYTES + offset, value, BIG_ENDIAN);
    }

    /** A view of everything from the offset on, which is where every message keeps its private data. */
    DirectBuffer tail(int offset) {
        return new UnsafeBuffer(bytes, HEADER_BYTES + offset, bytes.capacity() - HEADER_BYTES - offset);
    }

    void putTail(int offset, DirectBuffer data) {
        int room = bytes.capacity() - HEADER_BYTES - offset;
        if (data.capacity() > room) {
            throw new IllegalArgumentException("this message carries at most " + room + " bytes of private data");
        }
        bytes.putBytes(HEADER_BYTES + offset, data, 0, data.capacity());
    }
}
