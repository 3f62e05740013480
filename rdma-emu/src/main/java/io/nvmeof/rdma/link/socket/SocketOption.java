package io.nvmeof.rdma.link.socket;

/** Linux's numbers for the socket options and control messages in use, the same on x86_64 and aarch64. */
public enum SocketOption {
    SO_SNDBUF(Level.SOCKET, 7),
    SO_RCVBUF(Level.SOCKET, 8),
    SO_REUSEPORT(Level.SOCKET, 15),
    SO_ATTACH_FILTER(Level.SOCKET, 26),
    SO_ATTACH_REUSEPORT_CBPF(Level.SOCKET, 51),
    SO_MEMINFO(Level.SOCKET, 55),
    IP_TOS(Level.IP, 1),
    IP_PKTINFO(Level.IP, 8),
    IP_MTU_DISCOVER(Level.IP, 10),
    IP_RECVTOS(Level.IP, 13),
    IP_MTU(Level.IP, 14),
    IPV6_MTU_DISCOVER(Level.IPV6, 23),
    IPV6_MTU(Level.IPV6, 24),
    IPV6_V6ONLY(Level.IPV6, 26),
    IPV6_RECVPKTINFO(Level.IPV6, 49),
    IPV6_PKTINFO(Level.IPV6, 50),
    IPV6_RECVTCLASS(Level.IPV6, 66),
    IPV6_TCLASS(Level.IPV6, 67),
    UDP_NO_CHECK6_RX(Level.UDP, 102),
    UDP_SEGMENT(Level.UDP, 103),
    UDP_GRO(Level.UDP, 104),
    PACKET_ADD_MEMBERSHIP(Level.PACKET, 1),
    PACKET_AUXDATA(Level.PACKET, 8),
    PACKET_IGNORE_OUTGOING(Level.PACKET, 23);

    private static final class Level {
        static final int IP = 0;
        static final int SOCKET = 1;
        static final int UDP = 17;
        static final int IPV6 = 41;
        static final int PACKET = 263;
    }

    private final int level;
    private final int number;

    SocketOption(int level, int number) {
        this.level = level;
        this.number = number;
    }

    public int level() {
        return level;
    }

    public int number() {
        return number;
    }

    public boolean is(int otherLevel, int otherNumber) {
        return number == otherNumber && level == otherLevel;
    }
}
