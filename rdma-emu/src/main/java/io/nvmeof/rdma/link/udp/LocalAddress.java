package io.nvmeof.rdma.link.udp;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import java.net.Inet6Address;
import java.net.InetAddress;
import org.agrona.collections.Long2LongHashMap;

/** The local address of a link and its fellow shards, and the interfaces of their link-local peers. Thread-safe. */
final class LocalAddress {
    private static final long LINK_LOCAL_MASK = 0xFFC0L << 48;
    private static final long LINK_LOCAL_PREFIX = 0xFE80L << 48;
    private static final int MAX_LEARNED_SCOPES = 4096;

    private final Gid address;
    private final boolean ipv4;
    private final boolean wildcard;
    private final int scope;
    /** A GID has no room for an interface, so an answer leaves by the one on which its peer was last heard. */
    private final Long2LongHashMap learnedScopes = new Long2LongHashMap(0);

    LocalAddress(InetAddress bound) {
        address = Gid.of(bound);
        ipv4 = address.isIpv4();
        wildcard = bound.isAnyLocalAddress();
        scope = bound instanceof Inet6Address ipv6 && ipv6.isLinkLocalAddress() ? ipv6.getScopeId() : 0;
    }

    Gid address() {
        return address;
    }

    boolean isIpv4() {
        return ipv4;
    }

    boolean isWildcard() {
        return wildcard;
    }

    /** The interface of a link-local address, or zero. */
    int scope() {
        return scope;
    }

    /** Whether the frame would leave with exactly the addresses that its ICRC covers. */
    boolean canSend(Frame frame) {
        boolean ownSource = wildcard ? isHost(frame.sourceHigh(), frame.sourceLow()) : frame.isFrom(address);
        return ownSource && isHost(frame.destinationHigh(), frame.destinationLow());
    }

    void learnScope(Frame received, int interfaceIndex) {
        if (needsLearning(received.destinationHigh(), received.sourceHigh()) && interfaceIndex != 0) {
            synchronized (learnedScopes) {
                if (learnedScopes.size() == MAX_LEARNED_SCOPES) {
                    learnedScopes.clear();
                }
                learnedScopes.put(received.sourceHigh() ^ received.sourceLow(), interfaceIndex);
            }
        }
    }

    /** The interface that leads to a peer, or zero where routing decides. */
    int scopeTowards(long localHigh, long peerHigh, long peerLow) {
        if (!needsLearning(localHigh, peerHigh)) {
            return scope;
        }
        synchronized (learnedScopes) {
            return (int) learnedScopes.get(peerHigh ^ peerLow);
        }
    }

    private boolean needsLearning(long localHigh, long peerHigh) {
        return scope == 0 && (isLinkLocal(localHigh) || isLinkLocal(peerHigh));
    }

    /** Whether the address is of this family and no wildcard, which the kernel would replace. */
    private boolean isHost(long high, long low) {
        return Gid.isIpv4(high, low) ? ipv4 && (int) low != 0 : !ipv4 && (high | low) != 0;
    }

    private static boolean isLinkLocal(long high) {
        return (high & LINK_LOCAL_MASK) == LINK_LOCAL_PREFIX;
    }
}
