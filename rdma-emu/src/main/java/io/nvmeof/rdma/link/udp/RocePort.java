package io.nvmeof.rdma.link.udp;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.socket.Libc;
import io.nvmeof.rdma.link.socket.SocketOption;
import io.nvmeof.rdma.wire.Icrc;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Takes UDP port 4791 of an address, or says why it cannot. */
final class RocePort {
    private static final Path SOFT_ROCE_MODULE = Path.of("/sys/module/rdma_rxe");

    private RocePort() {}

    /** One socket for each shard, in the order in which the kernel numbers them. */
    static List<UdpSocket> bind(LocalAddress local, UdpOptions options, int shards) throws IOException {
        checkUsable(local);
        List<UdpSocket> sockets = new ArrayList<>();
        try {
            // The first bind is exclusive. So is a second target's, which therefore fails instead of joining this one.
            UdpSocket first = UdpSocket.open(local, options);
            sockets.add(first);
            bind(first, local);
            if (shards > 1) {
                first.enable(SocketOption.SO_REUSEPORT);
            }
            while (sockets.size() < shards) {
                UdpSocket next = UdpSocket.open(local, options);
                sockets.add(next);
                next.enable(SocketOption.SO_REUSEPORT);
                bind(next, local);
            }
            return sockets;
        } catch (IOException failure) {
            sockets.forEach(UdpSocket::close);
            throw failure;
        }
    }

    static BindException busy(Gid address, boolean softRoceLoaded) {
        String cause = softRoceLoaded
                ? "probably by Soft-RoCE (rdma_rxe is loaded), which takes it on every address;"
                        + " give the target a network namespace of its own, as docs/guides/serve.md shows"
                : "probably by another target; stop that one, or use another address";
        return new BindException("UDP port " + Icrc.UDP_PORT + " of " + address + " is in use, " + cause);
    }

    private static void checkUsable(LocalAddress local) throws IOException {
        InetAddress address = local.address().toInetAddress();
        if (address.isMulticastAddress()) {
            throw notLocal(local);
        }
        if (!local.isIpv4() && address.isLinkLocalAddress() && local.scope() == 0) {
            throw new IOException(
                    local.address() + " is link-local; name its interface, as in " + local.address() + "%eth0");
        }
    }

    private static void bind(UdpSocket socket, LocalAddress local) throws IOException {
        int errno = -socket.bind(Icrc.UDP_PORT);
        switch (errno) {
            case 0 -> {}
            case Libc.EADDRINUSE -> throw busy(local.address(), Files.exists(SOFT_ROCE_MODULE));
            case Libc.EADDRNOTAVAIL -> throw notLocal(local);
            default ->
                throw new IOException("cannot take UDP port " + Icrc.UDP_PORT + " of " + local.address() + ": "
                        + Libc.describe(errno));
        }
    }

    private static IOException notLocal(LocalAddress local) {
        return new IOException(local.address() + " is not an address of this machine; use one that 'ip address' lists");
    }
}
