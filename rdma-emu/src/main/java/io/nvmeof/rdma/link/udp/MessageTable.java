package io.nvmeof.rdma.link.udp;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.wire.Icrc;
import org.agrona.BitUtil;
import org.agrona.BufferUtil;
import org.agrona.concurrent.UnsafeBuffer;

/** The off-heap {@code mmsghdr} array of sendmmsg and recvmmsg, with the names, controls and vectors it points to. */
final class MessageTable {
    private static final int HEADER_BYTES = 64;
    private static final int NAME_POINTER_OFFSET = 0;
    private static final int NAME_LENGTH_OFFSET = 8;
    private static final int VECTORS_POINTER_OFFSET = 16;
    private static final int VECTOR_COUNT_OFFSET = 24;
    private static final int CONTROLS_POINTER_OFFSET = 32;
    private static final int CONTROLS_LENGTH_OFFSET = 40;
    private static final int FLAGS_OFFSET = 48;
    private static final int RECEIVED_LENGTH_OFFSET = 56;
    private static final int MSG_TRUNC = 0x20;

    private static final int VECTOR_BYTES = 16;
    private static final int VECTOR_LENGTH_OFFSET = 8;

    /** Room for a segment size, a traffic class and IPv6 packet information. */
    private static final int CONTROLS_BYTES = 96;

    private static final int CONTROL_LEVEL_OFFSET = 8;
    private static final int CONTROL_TYPE_OFFSET = 12;
    private static final int CONTROL_HEADER_BYTES = 16;

    private static final int IPV4_INFO_BYTES = 12;
    private static final int IPV4_INFO_SOURCE_OFFSET = 4;
    private static final int IPV4_INFO_DESTINATION_OFFSET = 8;
    private static final int IPV6_INFO_BYTES = 20;
    private static final int IPV6_INFO_INTERFACE_OFFSET = 16;

    private final Endpoint endpoint;
    private final UnsafeBuffer headers;
    private final UnsafeBuffer names;
    private final UnsafeBuffer controls;
    private final UnsafeBuffer vectors;

    MessageTable(Endpoint endpoint, int messageCount, int vectorCount) {
        this.endpoint = endpoint;
        headers = allocate(messageCount * HEADER_BYTES);
        names = allocate(messageCount * SocketName.BYTES);
        controls = allocate(messageCount * CONTROLS_BYTES);
        vectors = allocate(vectorCount * VECTOR_BYTES);
        for (int message = 0; message < messageCount; message++) {
            int header = message * HEADER_BYTES;
            headers.putLong(header + NAME_POINTER_OFFSET, names.addressOffset() + (long) message * SocketName.BYTES);
            headers.putLong(
                    header + CONTROLS_POINTER_OFFSET, controls.addressOffset() + (long) message * CONTROLS_BYTES);
            resetLengths(message);
        }
    }

    long address(int message) {
        return headers.addressOffset() + (long) message * HEADER_BYTES;
    }

    void setVector(int vector, long address, long length) {
        vectors.putLong(vector * VECTOR_BYTES, address);
        vectors.putLong(vector * VECTOR_BYTES + VECTOR_LENGTH_OFFSET, length);
    }

    void useVectors(int message, int firstVector, int count) {
        int header = message * HEADER_BYTES;
        headers.putLong(header + VECTORS_POINTER_OFFSET, vectors.addressOffset() + (long) firstVector * VECTOR_BYTES);
        headers.putLong(header + VECTOR_COUNT_OFFSET, count);
    }

    /** Gives an outgoing message the frame's addresses and traffic class. */
    void writeEnvelope(int message, Frame frame) {
        long peerHigh = frame.destinationHigh();
        long peerLow = frame.destinationLow();
        int scope = endpoint.scopeTowards(frame.sourceHigh(), peerHigh, peerLow);
        SocketName.put(names, message * SocketName.BYTES, peerHigh, peerLow, Icrc.UDP_PORT, scope);
        headers.putLong(message * HEADER_BYTES + CONTROLS_LENGTH_OFFSET, 0);
        if (frame.trafficClass() != UdpSocket.USUAL_TRAFFIC_CLASS) {
            SocketOption type = endpoint.isIpv4() ? SocketOption.IP_TOS : SocketOption.IPV6_TCLASS;
            controls.putInt(addControl(message, type, Integer.BYTES), frame.trafficClass());
        }
        if (endpoint.isWildcard()) {
            writeSource(message, frame, scope);
        }
    }

    /** Has the kernel cut an outgoing message into packets of this size. */
    void writeSegmentSize(int message, int segmentBytes) {
        controls.putShort(addControl(message, SocketOption.UDP_SEGMENT, Short.BYTES), (short) segmentBytes);
    }

    /** Undoes what receiving a message did to its row. */
    void resetLengths(int message) {
        headers.putInt(message * HEADER_BYTES + NAME_LENGTH_OFFSET, SocketName.BYTES);
        headers.putLong(message * HEADER_BYTES + CONTROLS_LENGTH_OFFSET, CONTROLS_BYTES);
    }

    int receivedLength(int message) {
        return headers.getInt(message * HEADER_BYTES + RECEIVED_LENGTH_OFFSET);
    }

    boolean isTruncated(int message) {
        return (headers.getInt(message * HEADER_BYTES + FLAGS_OFFSET) & MSG_TRUNC) != 0;
    }

    int sourcePort(int message) {
        return SocketName.port(names, message * SocketName.BYTES);
    }

    /** Gives the frame a received message's addresses and traffic class, and returns the size of its segments. */
    int readEnvelope(int message, Frame frame) {
        int name = message * SocketName.BYTES;
        frame.setSource(SocketName.high(names, name), SocketName.low(names, name));
        frame.setDestination(endpoint.address().high(), endpoint.address().low());
        frame.setTrafficClass(0);
        int scope = SocketName.scope(names, name);
        int segmentBytes = receivedLength(message);

        int control = message * CONTROLS_BYTES;
        int end = control + controlsLength(message);
        while (control < end) {
            int level = controls.getInt(control + CONTROL_LEVEL_OFFSET);
            int type = controls.getInt(control + CONTROL_TYPE_OFFSET);
            int data = control + CONTROL_HEADER_BYTES;
            if (SocketOption.UDP_GRO.is(level, type)) {
                segmentBytes = controls.getInt(data);
            } else if (SocketOption.IP_TOS.is(level, type)) {
                frame.setTrafficClass(Byte.toUnsignedInt(controls.getByte(data)));
            } else if (SocketOption.IPV6_TCLASS.is(level, type)) {
                frame.setTrafficClass(controls.getInt(data));
            } else if (SocketOption.IP_PKTINFO.is(level, type)) {
                frame.setDestination(
                        0, Gid.lowOfIpv4(controls.getInt(data + IPV4_INFO_DESTINATION_OFFSET, BIG_ENDIAN)));
            } else if (SocketOption.IPV6_PKTINFO.is(level, type)) {
                frame.setDestination(
                        controls.getLong(data, BIG_ENDIAN), controls.getLong(data + Long.BYTES, BIG_ENDIAN));
                scope = controls.getInt(data + IPV6_INFO_INTERFACE_OFFSET);
            }
            control += BitUtil.align((int) controls.getLong(control), Long.BYTES);
        }
        endpoint.learnScope(frame, scope);
        return segmentBytes;
    }

    private void writeSource(int message, Frame frame, int scope) {
        if (endpoint.isIpv4()) {
            int data = addControl(message, SocketOption.IP_PKTINFO, IPV4_INFO_BYTES);
            controls.putInt(data, 0); // any interface
            controls.putInt(data + IPV4_INFO_SOURCE_OFFSET, (int) frame.sourceLow(), BIG_ENDIAN);
        } else {
            int data = addControl(message, SocketOption.IPV6_PKTINFO, IPV6_INFO_BYTES);
            controls.putLong(data, frame.sourceHigh(), BIG_ENDIAN);
            controls.putLong(data + Long.BYTES, frame.sourceLow(), BIG_ENDIAN);
            controls.putInt(data + IPV6_INFO_INTERFACE_OFFSET, scope);
        }
    }

    /** Appends a control message, and returns where its data goes. */
    private int addControl(int message, SocketOption type, int dataBytes) {
        int used = controlsLength(message);
        int control = message * CONTROLS_BYTES + used;
        int length = CONTROL_HEADER_BYTES + dataBytes;
        controls.putLong(control, length);
        controls.putInt(control + CONTROL_LEVEL_OFFSET, type.level());
        controls.putInt(control + CONTROL_TYPE_OFFSET, type.number());
        int nowUsed = used + BitUtil.align(length, Long.BYTES);
        headers.putLong(message * HEADER_BYTES + CONTROLS_LENGTH_OFFSET, nowUsed);
        return control + CONTROL_HEADER_BYTES;
    }

    private int controlsLength(int message) {
        return (int) headers.getLong(message * HEADER_BYTES + CONTROLS_LENGTH_OFFSET);
    }

    private static UnsafeBuffer allocate(int bytes) {
        return new UnsafeBuffer(BufferUtil.allocateDirectAligned(bytes, BitUtil.CACHE_LINE_LENGTH));
    }
}
