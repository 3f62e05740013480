package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.cm.Mad.Field;
import org.agrona.DirectBuffer;

/**
 * REP.
 *
 * @param startingPsn what the sender expects to receive first
 * @param rnrRetries how often the receiver should repeat a SEND that finds no receive
 */
record ReplyMessage(
        int queuePair,
        int startingPsn,
        int responderResources,
        int initiatorDepth,
        int rnrRetries,
        DirectBuffer privateData) {

    private static final Field QUEUE_PAIR = Field.uint24(12);
    private static final Field STARTING_PSN = Field.uint24(20);
    private static final Field RESPONDER_RESOURCES = Field.uint8(24);
    private static final Field INITIATOR_DEPTH = Field.uint8(25);
    private static final Field RNR_RETRIES = new Field(27, 0, 3);
    private static final int ADAPTER_GUID_OFFSET = 28;
    private static final int PRIVATE_DATA_OFFSET = 36;

    static ReplyMessage decode(Mad mad) {
        return new ReplyMessage(
                mad.get(QUEUE_PAIR),
                mad.get(STARTING_PSN),
                mad.get(RESPONDER_RESOURCES),
                mad.get(INITIATOR_DEPTH),
                mad.get(RNR_RETRIES),
                mad.tail(PRIVATE_DATA_OFFSET));
    }

    void encode(Mad mad, long adapterGuid) {
        mad.put(QUEUE_PAIR, queuePair);
        mad.put(STARTING_PSN, startingPsn);
        mad.put(RESPONDER_RESOURCES, responderResources);
        mad.put(INITIATOR_DEPTH, initiatorDepth);
        mad.put(RNR_RETRIES, rnrRetries);
        mad.putLong(ADAPTER_GUID_OFFSET, adapterGuid);
        mad.putTail(PRIVATE_DATA_OFFSET, privateData);
    }
}
