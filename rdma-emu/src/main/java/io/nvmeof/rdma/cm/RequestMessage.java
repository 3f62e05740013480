package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.Mad.Field;
import io.nvmeof.rdma.verbs.RetryPolicy;
import org.agrona.DirectBuffer;

/**
 * REQ, with the IP addressing that the RDMA CM puts in front of an application's private data.
 *
 * @param port the listener's port, or {@link #NO_PORT} if the service ID is not one of the RDMA CM's
 * @param startingPsn what the sender expects to receive first
 */
record RequestMessage(
        int port,
        boolean reliableConnected,
        int queuePair,
        int responderResources,
        int initiatorDepth,
        int startingPsn,
        int mtuCode,
        int trafficClass,
        RetryPolicy retry,
        DirectBuffer privateData) {

    static final int NO_PORT = -1;

    private static final int SERVICE_ID_OFFSET = 8;
    private static final int ADAPTER_GUID_OFFSET = 16;
    private static final Field QUEUE_PAIR = Field.uint24(32);
    private static final Field RESPONDER_RESOURCES = Field.uint8(35);
    private static final Field INITIATOR_DEPTH = Field.uint8(39);
    private static final Field REMOTE_CM_TIMEOUT = new Field(43, 0, 5);
    private static final Field TRANSPORT = new Field(43, 5, 2);
    private static final Field STARTING_PSN = Field.uint24(44);
    private static final Field LOCAL_CM_TIMEOUT = new Field(47, 0, 5);
    private static final Field RETRIES = new Field(47, 5, 3);
    private static final Field PARTITION_KEY = Field.uint16(48);
    private static final Field MTU = new Field(50, 0, 4);
    private static final Field RNR_RETRIES = new Field(50, 5, 3);
    private static final Field CM_RETRIES = new Field(51, 0, 4);
    private static final Field SENDER_LID = Field.uint16(52);
    private static final Field RECEIVER_LID = Field.uint16(54);
    private static final int SENDER_GID_OFFSET = 56;
    private static final int RECEIVER_GID_OFFSET = 72;
    private static final Field TRAFFIC_CLASS = Field.uint8(92);
    private static final Field HOP_LIMIT = Field.uint8(93);
    private static final Field ACK_TIMEOUT = new Field(95, 0, 5);
    private static final Field IP_VERSION = new Field(141, 0, 4);
    private static final Field SOURCE_PORT = Field.uint16(142);
    private static final int SOURCE_IP_OFFSET = 144;
    private static final int DESTINATION_IP_OFFSET = 160;
    private static final int PRIVATE_DATA_OFFSET = 176;

    private static final long TCP_PORT_SPACE = 0x0106_0000L;
    private static final int PORT_MASK = 0xFFFF;
    private static final int FIRST_DYNAMIC_PORT = 0xC000;
    private static final int TRANSPORT_RELIABLE_CONNECTED = 0;
    private static final int DEFAULT_PARTITION = 0xFFFF;
    private static final int PERMISSIVE_LID = 0xFFFF;
    private static final int HOPS = 64;
    private static final int IPV4 = 4;
    private static final int IPV6 = 6;
    /** About a second for each of the peer's repeats. */
    private static final int CM_TIMEOUT_CODE = 18;

    private static final int MAX_CM_RETRIES = 15;
    /** 4.3 s. A peer may ask for hours, or for no timeout at all, but must not be able to hold buffers that long. */
    private static final int LONGEST_ACK_TIMEOUT_CODE = 20;

    static RequestMessage decode(Mad mad) {
        long serviceId = mad.getLong(SERVICE_ID_OFFSET);
        int askedTimeout = mad.get(ACK_TIMEOUT);
        int timeout = askedTimeout == 0 ? LONGEST_ACK_TIMEOUT_CODE : Math.min(askedTimeout, LONGEST_ACK_TIMEOUT_CODE);
        return new RequestMessage(
                (serviceId & ~PORT_MASK) == TCP_PORT_SPACE ? (int) serviceId & PORT_MASK : NO_PORT,
                mad.get(TRANSPORT) == TRANSPORT_RELIABLE_CONNECTED,
                mad.get(QUEUE_PAIR),
                mad.get(RESPONDER_RESOURCES),
                mad.get(INITIATOR_DEPTH),
                mad.get(STARTING_PSN),
                mad.get(MTU),
                mad.get(TRAFFIC_CLASS),
                new RetryPolicy(timeout, mad.get(RETRIES), mad.get(RNR_RETRIES)),
                mad.tail(PRIVATE_DATA_OFFSET));
    }

    void encode(Mad mad, long adapterGuid, Gid sender, Gid receiver) {
        mad.putLong(SERVICE_ID_OFFSET, TCP_PORT_SPACE | port);
        mad.putLong(ADAPTER_GUID_OFFSET, adapterGuid);
        mad.put(QUEUE_PAIR, queuePair);
        mad.put(RESPONDER_RESOURCES, responderResources);
        mad.put(INITIATOR_DEPTH, initiatorDepth);
        mad.put(REMOTE_CM_TIMEOUT, CM_TIMEOUT_CODE);
        mad.put(STARTING_PSN, startingPsn);
        mad.put(LOCAL_CM_TIMEOUT, CM_TIMEOUT_CODE);
        mad.put(RETRIES, retry.retries());
        mad.put(PARTITION_KEY, DEFAULT_PARTITION);
        mad.put(MTU, mtuCode);
        mad.put(RNR_RETRIES, retry.rnrRetries());
        mad.put(CM_RETRIES, MAX_CM_RETRIES);
        mad.put(SENDER_LID, PERMISSIVE_LID);
        mad.put(RECEIVER_LID, PERMISSIVE_LID);
        putGid(mad, SENDER_GID_OFFSET, sender);
        putGid(mad, RECEIVER_GID_OFFSET, receiver);
        mad.put(TRAFFIC_CLASS, trafficClass);
        mad.put(HOP_LIMIT, HOPS);
        mad.put(ACK_TIMEOUT, retry.ackTimeoutCode());
        mad.put(IP_VERSION, receiver.isIpv4() ? IPV4 : IPV6);
        mad.put(SOURCE_PORT, FIRST_DYNAMIC_PORT | queuePair);
        putIpAddress(mad, SOURCE_IP_OFFSET, sender);
        putIpAddress(mad, DESTINATION_IP_OFFSET, receiver);
        mad.putTail(PRIVATE_DATA_OFFSET, privateData);
    }

    private static void putGid(Mad mad, int offset, Gid gid) {
        mad.putLong(offset, gid.high());
        mad.putLong(offset + Long.BYTES, gid.low());
    }

    /** Unlike a GID, an IPv4 address here has only zeros in front of it. */
    private static void putIpAddress(Mad mad, int offset, Gid gid) {
        putGid(mad, offset, gid.isIpv4() ? new Gid(0, Integer.toUnsignedLong((int) gid.low())) : gid);
    }
}
