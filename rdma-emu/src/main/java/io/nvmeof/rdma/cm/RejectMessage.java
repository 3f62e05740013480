package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.cm.Mad.Field;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** REJ. */
record RejectMessage(int reason, DirectBuffer privateData) {
    static final int NO_RESOURCES = 3;
    static final int TIMEOUT = 4;
    static final int UNKNOWN_CONNECTION = 6;
    static final int NO_LISTENER = 8;
    static final int BAD_TRANSPORT = 9;
    static final int STALE_CONNECTION = 10;
    static final int BAD_MTU = 26;
    /** The only reason whose private data Linux passes on. */
    static final int APPLICATION = 28;

    private static final Field REJECTED_MESSAGE = new Field(8, 0, 2);
    private static final Field INFO_LENGTH = new Field(9, 0, 7);
    private static final Field REASON = Field.uint16(10);
    private static final int INFO_OFFSET = 12;
    private static final int PRIVATE_DATA_OFFSET = 84;

    private static final int REJECTS_REPLY = 1;
    private static final int REJECTS_OTHER = 2;

    RejectMessage(int reason) {
        this(reason, new UnsafeBuffer(new byte[0]));
    }

    static RejectMessage decode(Mad mad) {
        return new RejectMessage(mad.get(REASON), mad.tail(PRIVATE_DATA_OFFSET));
    }

    /** Gives up a request. The peer's ID is unknown, so the peer finds the connection by the adapter's GUID. */
    static Mad abandoning(Mad request, long adapterGuid) {
        Mad mad = new Mad(Mad.REJECT, request.transaction(), request.senderId(), 0);
        mad.put(REJECTED_MESSAGE, REJECTS_OTHER);
        mad.put(REASON, TIMEOUT);
        mad.put(INFO_LENGTH, Long.BYTES);
        mad.putLong(INFO_OFFSET, adapterGuid);
        return mad;
    }

    /** Answers a request or a reply. */
    Mad answering(Mad rejected) {
        Mad mad = rejected.answer(Mad.REJECT);
        if (rejected.attribute() == Mad.REPLY) {
            mad.put(REJECTED_MESSAGE, REJECTS_REPLY);
        }
        mad.put(REASON, reason);
        mad.putTail(PRIVATE_DATA_OFFSET, privateData);
        return mad;
    }

    CloseReason toCloseReason() {
        String message = switch (reason) {
            case NO_RESOURCES -> "the peer has no room for another connection";
            case TIMEOUT -> "the peer gave up waiting";
            case UNKNOWN_CONNECTION -> "the peer does not know this connection";
            case NO_LISTENER -> "nothing listens on that port";
            case STALE_CONNECTION -> "the peer still holds an older connection with this queue pair";
            case BAD_MTU -> "the peer's network does not carry the path MTU that was asked for";
            case APPLICATION -> "the peer's application refused the connection";
            default -> "the peer refused the connection with reason " + reason;
        };
        return reason == APPLICATION
                ? new CloseReason(CloseReason.Kind.REJECTED, message, privateData)
                : CloseReason.of(CloseReason.Kind.REJECTED, message);
    }
}
