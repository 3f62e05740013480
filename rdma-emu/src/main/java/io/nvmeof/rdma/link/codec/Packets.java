package io.nvmeof.rdma.link.codec;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Opcode;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** For links: finds the parts of a received packet. */
public final class Packets {
    private static final int MAX_PAYLOAD_BYTES = PathMtu.MTU_4096.bytes();

    private Packets() {}

    /**
     * Points the frame at the bytes from a BTH through its ICRC, which is left for the link to check. The frame's header
     * buffer then views the whole packet.
     *
     * @return null if the packet is well formed, otherwise the counter under which to drop it
     */
    public static @Nullable Counter parse(Frame frame, MemorySegment memory, long offset, int length) {
        UnsafeBuffer packet = frame.header();
        packet.wrap(memory.address() + Objects.checkFromIndexSize(offset, length, memory.byteSize()), length);
        if (length < Bth.LENGTH + Icrc.LENGTH || length % Integer.BYTES != 0 || !Bth.hasKnownVersion(packet)) {
            return Counter.DROP_MALFORMED;
        }
        Opcode opcode = Bth.opcode(packet);
        if (opcode == null) {
            return Counter.DROP_UNKNOWN_OPCODE;
        }
        int headerLength = opcode.headerLength();
        int paddedLength = length - headerLength - Icrc.LENGTH;
        int payloadLength = paddedLength - Bth.padCount(packet);
        if (payloadLength < 0 || paddedLength > MAX_PAYLOAD_BYTES) {
            return Counter.DROP_MALFORMED;
        }
        frame.setHeaderLength(headerLength);
        frame.setPayload(memory, offset + headerLength, payloadLength);
        return null;
    }

    /** The length of a parsed packet's payload with its pad bytes, all of which the ICRC covers. */
    public static int paddedLength(Frame frame) {
        return frame.header().capacity() - frame.headerLength() - Icrc.LENGTH;
    }

    /** The ICRC that a parsed packet carries. */
    public static int icrc(Frame frame) {
        return frame.header().getInt(frame.header().capacity() - Icrc.LENGTH, LITTLE_ENDIAN);
    }
}
