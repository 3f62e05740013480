package io.nvmeof.target.protocol.tcp;

/** The PDUs of NVMe/TCP. Each is a header, its digest, padding, data and its digest; offsets count from its start. */
public final class TcpPdu {
    public static final int DISCOVERY_PORT = 8009;
    public static final int DIGEST_BYTES = 4;

    /** How much data an admin or fabrics command may carry in its capsule, whatever IOCCSZ says. */
    public static final int ADMIN_IN_CAPSULE_BYTES = 8192;

    // The common header.
    public static final int COMMON_HEADER_BYTES = 8;
    public static final int TYPE = 0;
    public static final int FLAGS = 1;
    public static final int HEADER_LENGTH = 2;
    public static final int DATA_OFFSET = 3;
    public static final int TOTAL_LENGTH = 4; // 4

    public static final int TYPE_IC_REQUEST = 0;
    public static final int TYPE_IC_RESPONSE = 1;
    public static final int TYPE_H2C_TERMINATE = 2;
    public static final int TYPE_C2H_TERMINATE = 3;
    public static final int TYPE_COMMAND = 4;
    public static final int TYPE_RESPONSE = 5;
    public static final int TYPE_H2C_DATA = 6;
    public static final int TYPE_C2H_DATA = 7;
    public static final int TYPE_R2T = 9;

    // The two digest bits are the same in IC_DIGESTS.
    public static final int FLAG_HEADER_DIGEST = 1;
    public static final int FLAG_DATA_DIGEST = 1 << 1;
    public static final int FLAG_LAST = 1 << 2;
    public static final int FLAG_SUCCESS = 1 << 3;

    // Initialize Connection, request and response.
    public static final int IC_HEADER_BYTES = 128;
    public static final int IC_VERSION = 8; // 2
    public static final int IC_DATA_ALIGNMENT = 10; // in dwords, less one
    public static final int IC_DIGESTS = 11;
    public static final int IC_MAX_H2C_DATA = 12; // 4, in the response
    public static final int MAX_DATA_ALIGNMENT = 31;
    public static final int MIN_MAX_H2C_DATA_BYTES = 4096;

    // Capsules, which hold an Sqe or a Cqe.
    public static final int COMMAND_HEADER_BYTES = 72;
    public static final int RESPONSE_HEADER_BYTES = 24;
    public static final int CAPSULE_ENTRY = 8;

    // H2CData, C2HData and R2T.
    public static final int TRANSFER_HEADER_BYTES = 24;
    public static final int TRANSFER_COMMAND_ID = 8; // 2
    public static final int TRANSFER_TAG = 10; // 2
    public static final int TRANSFER_OFFSET = 12; // 4
    public static final int TRANSFER_LENGTH = 16; // 4

    // Termination, whose data is the header at fault.
    public static final int TERMINATE_HEADER_BYTES = 24;
    public static final int TERMINATE_STATUS = 8; // 2
    public static final int TERMINATE_INFORMATION = 10; // 4
    public static final int TERMINATE_MAX_DATA_BYTES = 128;

    public static final int INVALID_HEADER_FIELD = 1;
    public static final int SEQUENCE_ERROR = 2;
    public static final int HEADER_DIGEST_ERROR = 3;
    public static final int DATA_OUT_OF_RANGE = 4;
    public static final int LIMIT_EXCEEDED = 5;
    public static final int UNSUPPORTED_PARAMETER = 6;

    private TcpPdu() {}

    /** The header length of a type of PDU, or zero if there is no such type. */
    public static int headerBytes(int type) {
        return switch (type) {
            case TYPE_IC_REQUEST, TYPE_IC_RESPONSE -> IC_HEADER_BYTES;
            case TYPE_H2C_TERMINATE, TYPE_C2H_TERMINATE -> TERMINATE_HEADER_BYTES;
            case TYPE_COMMAND -> COMMAND_HEADER_BYTES;
            case TYPE_RESPONSE -> RESPONSE_HEADER_BYTES;
            case TYPE_H2C_DATA, TYPE_C2H_DATA, TYPE_R2T -> TRANSFER_HEADER_BYTES;
            default -> 0;
        };
    }

    /** Hosts send the even types, and targets the odd ones. */
    static boolean isFromHost(int type) {
        return type % 2 == 0;
    }

    /** Whether PDUs of this type carry the digests agreed on. */
    static boolean hasDigests(int type) {
        return type >= TYPE_COMMAND;
    }

    static String describeTermination(int status) {
        return switch (status) {
            case INVALID_HEADER_FIELD -> "Invalid PDU Header Field";
            case SEQUENCE_ERROR -> "PDU Sequence Error";
            case HEADER_DIGEST_ERROR -> "Header Digest Error";
            case DATA_OUT_OF_RANGE -> "Data Transfer Out of Range";
            case LIMIT_EXCEEDED -> "Data Transfer or R2T Limit Exceeded";
            case UNSUPPORTED_PARAMETER -> "Unsupported Parameter";
            default -> "fatal error status " + status;
        };
    }
}
