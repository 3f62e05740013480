package io.nvmeof.target.fuzz;

import io.nvmeof.rdma.link.Frame;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** What fills the memory that a fuzzed peer must neither see nor change. */
final class Secret {
    static final byte BYTE = (byte) 0xB7;

    /** Too long to turn up in random identifiers. */
    private static final int TELLING_RUN = 7;

    private Secret() {}

    static void checkAbsent(MemorySegment memory, String place) {
        int run = 0;
        for (byte value : memory.toArray(ValueLayout.JAVA_BYTE)) {
            run = value == BYTE ? run + 1 : 0;
            if (run == TELLING_RUN) {
                throw new AssertionError("somebody else's bytes are in " + place);
            }
        }
    }

    static void checkAbsent(Frame frame) {
        checkAbsent(frame.payload().asSlice(frame.payloadOffset(), frame.payloadLength()), "a packet");
    }

    static void checkIntact(MemorySegment memory, String place) {
        for (byte value : memory.toArray(ValueLayout.JAVA_BYTE)) {
            if (value != BYTE) {
                throw new AssertionError(place + " was overwritten");
            }
        }
    }
}
