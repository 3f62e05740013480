package io.nvmeof.rdma.link.udp;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.link.socket.Libc;
import io.nvmeof.rdma.link.socket.NativeSocket;
import io.nvmeof.rdma.link.socket.SocketOption;
import io.nvmeof.rdma.wire.Icrc;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A non-blocking UDP socket of a local address's family. One thread at a time. */
final class UdpSocket extends NativeSocket implements SendingSocket {
    /** Set on the socket, so that most messages need no control message for it. */
    static final int USUAL_TRAFFIC_CLASS = TrafficClass.ecnCapable(0);

    private static final int PMTUDISC_DO = 2;
    private static final int ANY_PORT = 0;
    /** In the scratch buffer a name comes first, and its length follows. */
    private static final int LENGTH_OFFSET = SocketName.BYTES;

    private final UnsafeBuffer scratch = new UnsafeBuffer(ByteBuffer.allocateDirect(LENGTH_OFFSET + Integer.BYTES));
    private final LocalAddress local;
    private final UdpOptions options;
    private int port;

    private UdpSocket(LocalAddress local, UdpOptions options) throws IOException {
        super(openFor(local), "a UDP socket for " + local.address());
        this.local = local;
        this.options = options;
    }

    private static int openFor(LocalAddress local) throws IOException {
        int domain = local.isIpv4() ? SocketName.AF_INET : SocketName.AF_INET6;
        int result = new Libc().socket(domain, Libc.SOCK_DGRAM);
        if (result == -Libc.EAFNOSUPPORT && !local.isIpv4()) {
            throw new IOException("cannot use " + local.address() + ": this system has no IPv6; use an IPv4 address");
        }
        return result;
    }

    /** An unbound socket that is set up for RoCE. */
    static UdpSocket open(LocalAddress local, UdpOptions options) throws IOException {
        UdpSocket socket = new UdpSocket(local, options);
        try {
            socket.configure();
            return socket;
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    /** The MTU of the route to a peer, from a socket that is connected but sends nothing. */
    static int routeMtu(LocalAddress local, Gid peer) throws IOException {
        try (UdpSocket probe = new UdpSocket(local, UdpOptions.DEFAULT)) {
            probe.check(probe.bind(ANY_PORT), "bind");
            int scope = local.scopeTowards(local.address().high(), peer.high(), peer.low());
            SocketName.put(probe.scratch, 0, peer.high(), peer.low(), Icrc.UDP_PORT, scope);
            probe.check(probe.connect(probe.scratch.addressOffset(), SocketName.BYTES), "route");
            return probe.get(local.isIpv4() ? SocketOption.IP_MTU : SocketOption.IPV6_MTU);
        }
    }

    /** Returns zero, or minus the error number. */
    int bind(int wantedPort) {
        Gid address = local.address();
        SocketName.put(scratch, 0, address.high(), address.low(), wantedPort, local.scope());
        int result = bind(scratch.addressOffset(), SocketName.BYTES);
        if (result == 0) {
            result = getsockname(scratch.addressOffset(), lengthArgument(SocketName.BYTES));
            port = SocketName.port(scratch, 0);
        }
        return result;
    }

    /** A kernel that lacks GSO would ignore the request and send one huge datagram, so it has to be asked first. */
    boolean knowsSegmentation() {
        return trySet(SocketOption.UDP_SEGMENT, 0) == 0;
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public UdpSocket openSpare() throws IOException {
        UdpSocket spare = open(local, options);
        try {
            spare.set(SocketOption.SO_RCVBUF, 0); // nobody reads it
            spare.check(spare.bind(ANY_PORT), "bind");
            return spare;
        } catch (IOException failure) {
            spare.close();
            throw failure;
        }
    }

    private void configure() throws IOException {
        set(SocketOption.SO_SNDBUF, options.socketBufferBytes());
        set(SocketOption.SO_RCVBUF, options.socketBufferBytes());
        if (local.isIpv4()) {
            // Only an unconnected socket that never fragments has IDs that the ICRC can foresee.
            set(SocketOption.IP_MTU_DISCOVER, PMTUDISC_DO);
            set(SocketOption.IP_TOS, USUAL_TRAFFIC_CLASS);
            enable(SocketOption.IP_RECVTOS);
        } else {
            set(SocketOption.IPV6_MTU_DISCOVER, PMTUDISC_DO);
            set(SocketOption.IPV6_TCLASS, USUAL_TRAFFIC_CLASS);
            enable(SocketOption.IPV6_RECVTCLASS);
            enable(SocketOption.IPV6_V6ONLY);
            // RoCE peers leave the UDP checksum zero, which IPv6 otherwise forbids.
            enable(SocketOption.UDP_NO_CHECK6_RX);
        }
        if (local.isWildcard()) {
            enable(local.isIpv4() ? SocketOption.IP_PKTINFO : SocketOption.IPV6_RECVPKTINFO);
        }
        if (options.offload()) {
            // Where this fails, packets simply arrive one by one.
            trySet(SocketOption.UDP_GRO, 1);
        }
    }

    private long lengthArgument(int length) {
        scratch.putInt(LENGTH_OFFSET, length);
        return scratch.addressOffset() + LENGTH_OFFSET;
    }
}
