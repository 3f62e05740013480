package io.nvmeof.rdma.wire;

import org.agrona.MutableDirectBuffer;

/** The congestion notification packet: a BTH with BECN set and PSN 0, then reserved bytes. */
public final class Cnp {
    /** The DSCP on which adapters send CNPs, and which switches serve first. */
    public static final int DSCP = 48;

    static final int RESERVED_LENGTH = 16;

    private static final byte BECN = 0x40;

    private Cnp() {}

    /** Writes all headers of a CNP that asks this queue pair to slow down. */
    public static void put(MutableDirectBuffer headers, int destination) {
        Bth.put(headers, Opcode.CONGESTION_NOTIFICATION, 0, destination, 0, false);
        headers.putByte(Bth.DESTINATION_OFFSET, BECN);
        headers.setMemory(Bth.LENGTH, RESERVED_LENGTH, (byte) 0);
    }
}
