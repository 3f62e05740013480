package io.nvmeof.rdma.link.raw;

import static io.nvmeof.rdma.link.socket.Bpf.instruction;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.link.socket.Bpf;
import io.nvmeof.rdma.link.socket.Libc;
import io.nvmeof.rdma.link.socket.NativeSocket;
import io.nvmeof.rdma.link.socket.SocketOption;
import io.nvmeof.rdma.wire.Ethernet;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.concurrent.UnsafeBuffer;

/** An AF_PACKET socket, which sends and receives whole Ethernet frames. It hears nothing until it is told what. */
final class PacketSocket extends NativeSocket {
    private static final short AF_PACKET = 17;
    private static final int SOCK_RAW = 3;
    private static final int ALL_TYPES = 0x0003;

    private static final int NAME_BYTES = 20;
    private static final int NAME_TYPE_OFFSET = 2;
    private static final int NAME_INTERFACE_OFFSET = 4;

    /** A membership's kind, after the interface's index, stays zero for "multicast". */
    private static final int MEMBERSHIP_BYTES = 16;

    private static final int MEMBERSHIP_LENGTH_OFFSET = 6;
    private static final int MEMBERSHIP_ADDRESS_OFFSET = 8;

    // A filter finds what the kernel knows about a frame at these pretended offsets.
    private static final int FILTER_TAG = -0x1000 + 44;
    private static final int FILTER_HAS_TAG = -0x1000 + 48;
    private static final int WHOLE_FRAME = -1;

    PacketSocket(String interfaceName) throws IOException {
        super(open(interfaceName), "a packet socket on " + interfaceName);
    }

    /** Hears the RoCEv1 frames for one address on one VLAN, where 0 includes those without a tag. */
    void hearRoce(int interfaceIndex, MacAddress own, int vlan) throws IOException {
        Bpf.attach(this, SocketOption.SO_ATTACH_FILTER, roceFilter(own.bits(), vlan));
        enable(SocketOption.PACKET_AUXDATA);
        // Only saves time: the filter also refuses what this machine sends.
        trySet(SocketOption.PACKET_IGNORE_OUTGOING, 1);
        // The kernel forgets a frame's tag before it reaches the sockets that are bound to its type.
        hear(interfaceIndex, ALL_TYPES);
    }

    void hearPauses(int interfaceIndex) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment membership = arena.allocate(MEMBERSHIP_BYTES, Long.BYTES);
            UnsafeBuffer fields = new UnsafeBuffer(membership.address(), MEMBERSHIP_BYTES);
            fields.putInt(0, interfaceIndex);
            fields.putShort(MEMBERSHIP_LENGTH_OFFSET, (short) MacAddress.BYTES);
            Ethernet.putAddress(fields, MEMBERSHIP_ADDRESS_OFFSET, FlowControl.GROUP.bits());
            set(SocketOption.PACKET_ADD_MEMBERSHIP, membership);
        }
        hear(interfaceIndex, Ethernet.TYPE_MAC_CONTROL);
    }

    /** The kernel memory that unread frames take up, in the terms of the receive buffer's size. */
    int backlogBytes() {
        return Math.max(0, tryGet(SocketOption.SO_MEMINFO));
    }

    private void hear(int interfaceIndex, int type) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(NAME_BYTES, Long.BYTES);
            name.set(JAVA_SHORT, 0, AF_PACKET);
            name.set(JAVA_SHORT, NAME_TYPE_OFFSET, Short.reverseBytes((short) type));
            name.set(JAVA_INT, NAME_INTERFACE_OFFSET, interfaceIndex);
            check(bind(name.address(), NAME_BYTES), "bind");
        }
    }

    private static int open(String interfaceName) throws IOException {
        int result = new Libc().socket(AF_PACKET, SOCK_RAW);
        if (result == -Libc.EPERM || result == -Libc.EACCES) {
            throw new IOException("RoCEv1 on " + interfaceName + " sends raw Ethernet frames, which needs CAP_NET_RAW;"
                    + " run with sudo or that capability, or use RoCEv2, which needs neither");
        }
        return result;
    }

    private static long[] roceFilter(long mac, int vlan) {
        long refuse = instruction(Bpf.RETURN_K, 0);
        return new long[] {
            instruction(Bpf.LOAD_SHORT_AT_K, Ethernet.TYPE_OFFSET),
            Bpf.skipIfEqual(Ethernet.TYPE_ROCE, 1),
            refuse,
            instruction(Bpf.LOAD_SHORT_AT_K, Ethernet.DESTINATION_OFFSET),
            Bpf.skipIfEqual((int) (mac >>> Integer.SIZE), 1),
            refuse,
            instruction(Bpf.LOAD_WORD_AT_K, Ethernet.DESTINATION_OFFSET + Short.BYTES),
            Bpf.skipIfEqual((int) mac, 1),
            refuse,
            // Without a tag, the tag's value may be left over from another frame.
            instruction(Bpf.LOAD_WORD_AT_K, FILTER_HAS_TAG),
            instruction(Bpf.COPY_A_TO_X, 0),
            instruction(Bpf.LOAD_WORD_AT_K, FILTER_TAG),
            instruction(Bpf.MULTIPLY_X, 0),
            instruction(Bpf.AND_K, Ethernet.TAG_VLAN_MASK),
            Bpf.skipIfEqual(vlan, 1),
            refuse,
            instruction(Bpf.RETURN_K, WHOLE_FRAME)
        };
    }
}
