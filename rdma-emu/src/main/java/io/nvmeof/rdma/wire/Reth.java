package io.nvmeof.rdma.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The RDMA Extended Transport Header, after the BTH: where a WRITE or READ goes, and its whole length. */
public final class Reth {
    public static final int LENGTH = 16;

    private static final int ADDRESS_OFFSET = Bth.LENGTH;
    private static final int KEY_OFFSET = Bth.LENGTH + 8;
    private static final int LENGTH_OFFSET = Bth.LENGTH + 12;

    private Reth() {}

    public static void put(MutableDirectBuffer headers, long address, int key, int messageLength) {
        headers.putLong(ADDRESS_OFFSET, address, BIG_ENDIAN);
        headers.putInt(KEY_OFFSET, key, BIG_ENDIAN);
        headers.putInt(LENGTH_OFFSET, messageLength, BIG_ENDIAN);
    }

    public static long address(DirectBuffer headers) {
        return headers.getLong(ADDRESS_OFFSET, BIG_ENDIAN);
    }

    public static int key(DirectBuffer headers) {
        return headers.getInt(KEY_OFFSET, BIG_ENDIAN);
    }

    /** Negative from 2 GiB on, which no message may reach here. */
    public static int messageLength(DirectBuffer headers) {
        return headers.getInt(LENGTH_OFFSET, BIG_ENDIAN);
    }
}
