package io.nvmeof.rdma.link.udp;

/** Linux's numbers for the socket options and control messages in use, the same on x86_64 and aarch64. */
enum SocketOption {
    SO_SNDBUF(Level.SOCKET, 7),
    SO_RCVBUF(Level.SOCKET, 8),
    SO_REUSEPORT(Level.SOCKET, 15),
    SO_ATTACH_REUSEPORT_CBPF(Level.SOCKET, 51),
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
    UDP_GRO(Level.UDP, 104);

    private static final class Level {
        static final int IP = 0;
        static final int SOCKET = 1;
        static final int UDP = 17;
        static final int IPV6 = 41;
    }

    private final int level;
    private final int number;

    SocketOption(int level, int number) {
        this.level = level;
        this.number = number;
    }

    int level() {
        return level;
    }

    int number() {
        return number;
    }

    boolean is(int otherLevel, int otherNumber) {
        return number == otherNumber && level == otherLevel;
    }
}
