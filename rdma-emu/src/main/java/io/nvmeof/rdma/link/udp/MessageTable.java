package io.nvmeof.rdma.link.udp;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.socket.Messages;
import io.nvmeof.rdma.link.socket.SocketOption;
import io.nvmeof.rdma.wire.Icrc;
import org.agrona.BitUtil;

/** Messages with the addresses and control messages of UDP. */
final class MessageTable extends Messages {
    /** Room for a segment size, a traffic class and IPv6 packet information. */
    private static final int CONTROLS_BYTES = 96;

    private static final int IPV4_INFO_BYTES = 12;
    private static final int IPV4_INFO_SOURCE_OFFSET = 4;
    private static final int IPV4_INFO_DESTINATION_OFFSET = 8;
    private static final int IPV6_INFO_BYTES = 20;
    private static final int IPV6_INFO_INTERFACE_OFFSET = 16;

    private final LocalAddress local;

    MessageTable(LocalAddress local, int messageCount, int vectorCount) {
        super(messageCount, vectorCount, SocketName.BYTES, CONTROLS_BYTES);
        this.local = local;
    }

    /** Gives an outgoing message the frame's addresses and traffic class. */
    void writeEnvelope(int message, Frame frame) {
        long peerHigh = frame.destinationHigh();
        long peerLow = frame.destinationLow();
        int scope = local.scopeTowards(frame.sourceHigh(), peerHigh, peerLow);
        SocketName.put(names, message * SocketName.BYTES, peerHigh, peerLow, Icrc.UDP_PORT, scope);
        setControlsLength(message, 0);
        if (frame.trafficClass() != UdpSocket.USUAL_TRAFFIC_CLASS) {
            SocketOption type = local.isIpv4() ? SocketOption.IP_TOS : SocketOption.IPV6_TCLASS;
            controls.putInt(addControl(message, type, Integer.BYTES), frame.trafficClass());
        }
        if (local.isWildcard()) {
            writeSource(message, frame, scope);
        }
    }

    /** Has the kernel cut an outgoing message into packets of this size. */
    void writeSegmentSize(int message, int segmentBytes) {
        controls.putShort(addControl(message, SocketOption.UDP_SEGMENT, Short.BYTES), (short) segmentBytes);
    }

    int sourcePort(int message) {
        return SocketName.port(names, message * SocketName.BYTES);
    }

    /** Gives the frame a received message's addresses and traffic class, and returns the size of its segments. */
    int readEnvelope(int message, Frame frame) {
        int name = message * SocketName.BYTES;
        frame.setSource(SocketName.high(names, name), SocketName.low(names, name));
        frame.setDestination(local.address().high(), local.address().low());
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
        local.learnScope(frame, scope);
        return segmentBytes;
    }

    private void writeSource(int message, Frame frame, int scope) {
        if (local.isIpv4()) {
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
}
