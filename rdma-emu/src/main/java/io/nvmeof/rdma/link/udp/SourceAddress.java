package io.nvmeof.rdma.link.udp;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.wire.Icrc;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import org.jspecify.annotations.Nullable;

/** Finds the connecting end an address. Each end of RoCEv2 needs UDP port 4791, and so an address of its own. */
public final class SourceAddress {
    /** Stands for whichever address of 127.0.0.0/8 is free. */
    private static final InetAddress ANY_LOOPBACK = InetAddress.ofLiteral("127.0.0.0");

    private SourceAddress() {}

    /**
     * What to pass to {@link #open}: the given address, or else the route's, or a stand-in for a free one on loopback.
     *
     * @throws BindException if no address has the port to spare
     */
    public static InetAddress choose(InetAddress peer, @Nullable InetAddress given) throws IOException {
        if (peer.isAnyLocalAddress() || peer.isMulticastAddress()) {
            throw new IOException("that is not the address of one host; name the other end's own");
        }
        if (given != null) {
            if (given.equals(peer)) {
                throw new IOException("both ends of RoCEv2 need UDP port 4791, so they cannot share an address;"
                        + " give another local address, or none");
            }
            if (given.isAnyLocalAddress()) {
                throw new IOException("the local address cannot be a wildcard");
            }
            return given;
        }
        if (!peer.isLoopbackAddress() && NetworkInterface.getByInetAddress(peer) == null) {
            return routeSource(peer);
        }
        if (peer instanceof Inet4Address) {
            return ANY_LOOPBACK;
        }
        throw new BindException("both ends of RoCEv2 need UDP port 4791, and IPv6 has no spare loopback address;"
                + " use 127.0.0.1, or give a second local address");
    }

    /**
     * Opens a link at what {@link #choose} has returned.
     *
     * @throws BindException if the port is taken there
     */
    public static UdpLink open(Reactor reactor, InetAddress source, InetAddress peer, UdpOptions options)
            throws IOException {
        if (source.equals(ANY_LOOPBACK)) {
            return openOnLoopback(reactor, peer, options);
        }
        try {
            return UdpLink.open(reactor, source, options);
        } catch (BindException _) {
            throw new BindException("UDP port 4791 of the local address " + Gid.of(source)
                    + " is held by Soft-RoCE, a target or" + " another initiator; give another local address");
        }
    }

    /** Connecting a UDP socket looks up the route and sends nothing. */
    private static InetAddress routeSource(InetAddress peer) throws IOException {
        try (DatagramSocket probe = new DatagramSocket()) {
            probe.connect(new InetSocketAddress(peer, Icrc.UDP_PORT));
            return probe.getLocalAddress();
        }
    }

    private static UdpLink openOnLoopback(Reactor reactor, InetAddress peer, UdpOptions options) throws IOException {
        for (int attempt = 0; attempt < Loopback.ATTEMPTS; attempt++) {
            InetAddress candidate = Loopback.randomAddress();
            try {
                if (!candidate.equals(peer)) {
                    return UdpLink.open(reactor, candidate, options);
                }
            } catch (BindException _) {
                // The next address may be free.
            }
        }
        throw new BindException(
                "no loopback address has UDP port 4791 free: Soft-RoCE, or a target on a wildcard address, holds it on"
                        + " all of them; let the target listen on one address");
    }
}
