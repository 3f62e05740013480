package io.nvmeof.benchmarks;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.link.udp.UdpOptions;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A connected UDP socket on loopback with GSO and GRO. It shares no code with the link that it is compared to. */
final class BareSocket {
    private static final int AF_INET = 2;
    private static final int SOCK_DGRAM = 2;
    private static final int SOL_SOCKET = 1;
    private static final int SO_RCVBUF = 8;
    private static final int SOL_UDP = 17;
    private static final int UDP_SEGMENT = 103;
    private static final int UDP_GRO = 104;
    private static final int MSG_DONTWAIT = 0x40;
    private static final int ADDRESS_BYTES = 16;

    private static final MethodHandle SOCKET = function("socket", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
    private static final MethodHandle BIND = function("bind", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
    private static final MethodHandle CONNECT = function("connect", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
    private static final MethodHandle SET_OPTION =
            function("setsockopt", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
    private static final MethodHandle SEND = function("send", JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT);
    private static final MethodHandle RECEIVE = function("recv", JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT);

    private final MemorySegment buffer = Defaults.offHeap(1 << 16);
    private final int fd;

    BareSocket(int ownPort, int peerPort, int segmentBytes) throws Throwable {
        fd = (int) SOCKET.invokeExact(AF_INET, SOCK_DGRAM, 0);
        set(SOL_SOCKET, SO_RCVBUF, UdpOptions.DEFAULT.socketBufferBytes());
        set(SOL_UDP, UDP_SEGMENT, segmentBytes);
        set(SOL_UDP, UDP_GRO, 1);
        check("bind", (int) BIND.invokeExact(fd, loopback(ownPort), ADDRESS_BYTES));
        check("connect", (int) CONNECT.invokeExact(fd, loopback(peerPort), ADDRESS_BYTES));
    }

    void send(int bytes) throws Throwable {
        check("send", (long) SEND.invokeExact(fd, buffer.address(), (long) bytes, 0));
    }

    /** The length of what was waiting, or zero. */
    int receive() throws Throwable {
        return (int) Math.max(0, (long) RECEIVE.invokeExact(fd, buffer.address(), buffer.byteSize(), MSG_DONTWAIT));
    }

    private void set(int level, int option, int value) throws Throwable {
        MemorySegment argument = Arena.ofAuto().allocateFrom(JAVA_INT, value);
        check("setsockopt", (int) SET_OPTION.invokeExact(fd, level, option, argument, Integer.BYTES));
    }

    private static MemorySegment loopback(int port) {
        ByteBuffer address = ByteBuffer.allocateDirect(ADDRESS_BYTES);
        address.order(ByteOrder.nativeOrder()).putShort((short) AF_INET);
        address.order(BIG_ENDIAN)
                .putShort((short) port)
                .put(InetAddress.ofLiteral("127.0.0.1").getAddress());
        return MemorySegment.ofBuffer(address.clear());
    }

    private static void check(String call, long result) throws IOException {
        if (result < 0) {
            throw new IOException(call + " failed");
        }
    }

    private static MethodHandle function(String name, MemoryLayout result, MemoryLayout... arguments) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name), FunctionDescriptor.of(result, arguments));
    }
}
