package io.nvmeof.target.protocol.auth;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nvmeof.target.protocol.auth.DhchapException.Reason;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** One authentication message, with the layouts of them all. Reading past its end is the peer's fault. */
final class Message {
    /** The first two bytes, little-endian: the protocol, then the message. */
    enum Kind {
        NEGOTIATE(0x0000),
        CHALLENGE(0x0101),
        REPLY(0x0201),
        SUCCESS_1(0x0301),
        SUCCESS_2(0x0401),
        /** From the controller. */
        FAILURE_1(0xF100),
        /** From the host. */
        FAILURE_2(0xF000);

        private final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    // Negotiate, and the offsets within each of its protocol descriptors.
    static final int SECURE_CHANNEL = 6;
    static final int DESCRIPTOR_COUNT = 7;
    static final int DESCRIPTORS = 8;
    static final int DESCRIPTOR_BYTES = 64;
    static final int PROTOCOL = 0;
    static final int HASH_COUNT = 2;
    static final int GROUP_COUNT = 3;
    static final int HASH_IDS = 4;
    static final int GROUP_IDS = 34;
    static final int MAX_IDS = 30;
    static final int PROTOCOL_DHCHAP = 1;

    // Challenge, Reply and Success 1. Their values are the response, the challenge and the public value, in that
    // order, where Challenge has no response and Success 1 has nothing else.
    static final int HASH_LENGTH = 6;
    static final int HASH_ID = 8;
    static final int GROUP_ID = 9;
    static final int IS_MUTUAL = 8;
    static final int PUBLIC_VALUE_LENGTH = 10; // 2
    static final int SEQUENCE_NUMBER = 12; // 4
    static final int VALUES = 16;

    private static final int KIND = 0; // 2
    private static final int TRANSACTION = 4; // 2

    // Failure 1 and 2.
    private static final int FAILURE_CODE = 6;
    private static final int FAILURE_REASON = 7;
    private static final int FAILURE_BYTES = 8;
    private static final int AUTHENTICATION_FAILURE = 1;

    private final byte[] bytes;

    Message(byte[] bytes) {
        this.bytes = bytes;
    }

    static Message of(Kind kind, int transaction, int lengthBytes) {
        return new Message(new byte[lengthBytes]).withU16(KIND, kind.code).withU16(TRANSACTION, transaction);
    }

    static Message failure(Kind kind, int transaction, Reason reason) {
        return of(kind, transaction, FAILURE_BYTES)
                .withU8(FAILURE_CODE, AUTHENTICATION_FAILURE)
                .withU8(FAILURE_REASON, reason.code());
    }

    byte[] toBytes() {
        return bytes;
    }

    boolean is(Kind kind) throws DhchapException {
        return u16(KIND) == kind.code;
    }

    int transaction() throws DhchapException {
        return u16(TRANSACTION);
    }

    /** Throws unless this is the given message of the given transaction. */
    void expect(Kind kind, int transaction) throws DhchapException {
        if (is(Kind.FAILURE_1) || is(Kind.FAILURE_2)) {
            throw new DhchapException(null, "it reports " + Reason.describe(u8(FAILURE_REASON)));
        }
        if (!is(kind)) {
            throw new DhchapException(Reason.INCORRECT_MESSAGE, "it sent a message out of turn");
        }
        if (transaction() != transaction) {
            throw new DhchapException(Reason.INCORRECT_PAYLOAD, "it sent a message of another transaction");
        }
    }

    void expectHashLength(DhchapHash hash) throws DhchapException {
        if (u8(HASH_LENGTH) != hash.bytes()) {
            throw new DhchapException(Reason.INCORRECT_PAYLOAD, "its values do not have the length of " + hash);
        }
    }

    byte[] slice(int offset, int length) throws DhchapException {
        if (offset + length > bytes.length) {
            throw new DhchapException(Reason.INCORRECT_PAYLOAD, "it sent a message that is cut short");
        }
        return Arrays.copyOfRange(bytes, offset, offset + length);
    }

    int u8(int offset) throws DhchapException {
        return Byte.toUnsignedInt(slice(offset, 1)[0]);
    }

    int u16(int offset) throws DhchapException {
        return Short.toUnsignedInt(view(slice(offset, Short.BYTES)).getShort());
    }

    int i32(int offset) throws DhchapException {
        return view(slice(offset, Integer.BYTES)).getInt();
    }

    Message put(int offset, byte[] value) {
        view(bytes).put(offset, value);
        return this;
    }

    Message withU8(int offset, int value) {
        bytes[offset] = (byte) value;
        return this;
    }

    Message withU16(int offset, int value) {
        view(bytes).putShort(offset, (short) value);
        return this;
    }

    Message withI32(int offset, int value) {
        view(bytes).putInt(offset, value);
        return this;
    }

    private static ByteBuffer view(byte[] array) {
        return ByteBuffer.wrap(array).order(LITTLE_ENDIAN);
    }
}
