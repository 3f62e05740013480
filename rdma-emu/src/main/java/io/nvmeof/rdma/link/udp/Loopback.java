package io.nvmeof.rdma.link.udp;

import java.net.InetAddress;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;

/** Each end of RoCEv2 needs UDP port 4791, and Linux gives every process the 16 million addresses of 127.0.0.0/8. */
public final class Loopback {
    /** If so many random addresses are all taken, something holds the port on every address. */
    public static final int ATTEMPTS = 16;

    private static final int HOST_BYTES = 3;
    private static final int HIGHEST_HOST_BYTE = 254;

    private Loopback() {}

    /** An address that is almost certainly unused. Only binding it tells. */
    public static InetAddress randomAddress() {
        return InetAddress.ofLiteral(ThreadLocalRandom.current()
                .ints(HOST_BYTES, 1, HIGHEST_HOST_BYTE + 1)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(".", "127.", "")));
    }
}
