package io.nvmeof.target.spec;

import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** What NVMe/RDMA puts into the connection manager's messages. Every field has two bytes. */
public final class RdmaPrivateData {
    /** The first field of all three messages. The only format is zero. */
    public static final int RECORD_FORMAT = 0;

    private static final int REQUEST_BYTES = 32;
    public static final int REQUEST_QUEUE_ID = 2;

    /** A count. */
    public static final int REQUEST_HRQSIZE = 4;

    /** A count less one. */
    public static final int REQUEST_HSQSIZE = 6;

    public static final int REQUEST_CONTROLLER_ID = 8;

    private static final int REPLY_BYTES = 32;

    /** A count. */
    private static final int REPLY_CRQSIZE = 2;

    public static final int REJECT_BYTES = 4;
    public static final int REJECT_REASON = 2;

    public static final int INVALID_LENGTH = 1;
    public static final int INVALID_RECORD_FORMAT = 2;
    public static final int INVALID_QUEUE_ID = 3;
    public static final int INVALID_HSQSIZE = 4;
    public static final int INVALID_HRQSIZE = 5;
    public static final int NO_RESOURCES = 6;
    public static final int INVALID_IRD = 7;
    public static final int INVALID_ORD = 8;
    public static final int INVALID_CONTROLLER_ID = 9;

    private RdmaPrivateData() {}

    public static DirectBuffer request(int queueId, int hrqsize, int hsqsize, int controllerId) {
        UnsafeBuffer data = new UnsafeBuffer(new byte[REQUEST_BYTES]);
        data.putShort(REQUEST_QUEUE_ID, (short) queueId);
        data.putShort(REQUEST_HRQSIZE, (short) hrqsize);
        data.putShort(REQUEST_HSQSIZE, (short) hsqsize);
        data.putShort(REQUEST_CONTROLLER_ID, (short) controllerId);
        return data;
    }

    public static DirectBuffer reply(int crqsize) {
        UnsafeBuffer data = new UnsafeBuffer(new byte[REPLY_BYTES]);
        data.putShort(REPLY_CRQSIZE, (short) crqsize);
        return data;
    }

    public static DirectBuffer reject(int reason) {
        UnsafeBuffer data = new UnsafeBuffer(new byte[REJECT_BYTES]);
        data.putShort(REJECT_REASON, (short) reason);
        return data;
    }

    public static String describeReason(int reason) {
        return switch (reason) {
            case INVALID_LENGTH -> "the private data has the wrong length";
            case INVALID_RECORD_FORMAT -> "the private data has an unknown format";
            case INVALID_QUEUE_ID -> "the queue ID is invalid";
            case INVALID_HSQSIZE -> "the host's send queue size is invalid";
            case INVALID_HRQSIZE -> "the host's receive queue size is invalid";
            case NO_RESOURCES -> "the target has no resources left";
            case INVALID_IRD -> "the limit of inbound RDMA READs is invalid";
            case INVALID_ORD -> "the limit of outbound RDMA READs is invalid";
            case INVALID_CONTROLLER_ID -> "the controller ID is invalid";
            default -> "reason " + reason;
        };
    }
}
