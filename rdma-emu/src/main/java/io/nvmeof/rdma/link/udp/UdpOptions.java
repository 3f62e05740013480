package io.nvmeof.rdma.link.udp;

/**
 * How a {@link UdpLink} uses its socket.
 *
 * @param socketBufferBytes the send and receive buffer to ask for; Linux grants at most {@code net.core.wmem_max} and
 *     {@code net.core.rmem_max}
 * @param offload whether runs of packets pass through the kernel as one (GSO and GRO), which is several times faster
 */
public record UdpOptions(int socketBufferBytes, boolean offload) {
    public static final UdpOptions DEFAULT = new UdpOptions(4 << 20, true);

    public UdpOptions {
        if (socketBufferBytes <= 0) {
            throw new IllegalArgumentException("a socket buffer needs a positive size, not " + socketBufferBytes);
        }
    }

    public UdpOptions withSocketBufferBytes(int bytes) {
        return new UdpOptions(bytes, offload);
    }

    public UdpOptions withOffload(boolean enabled) {
        return new UdpOptions(socketBufferBytes, enabled);
    }
}
