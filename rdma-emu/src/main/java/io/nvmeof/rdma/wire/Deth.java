package io.nvmeof.rdma.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The Datagram Extended Transport Header, after the BTH. Only management datagrams carry one here. */
public final class Deth {
    public static final int LENGTH = 8;

    private static final int KEY_OFFSET = Bth.LENGTH;
    private static final int SOURCE_OFFSET = Bth.LENGTH + 4;
    private static final int MANAGEMENT_QUEUE_KEY = 0x8001_0000;

    private Deth() {}

    public static void putManagement(MutableDirectBuffer headers) {
        headers.putInt(KEY_OFFSET, MANAGEMENT_QUEUE_KEY, BIG_ENDIAN);
        headers.putInt(SOURCE_OFFSET, Bth.MANAGEMENT_QUEUE_PAIR, BIG_ENDIAN);
    }

    public static boolean hasManagementKey(DirectBuffer headers) {
        return headers.getInt(KEY_OFFSET, BIG_ENDIAN) == MANAGEMENT_QUEUE_KEY;
    }
}
