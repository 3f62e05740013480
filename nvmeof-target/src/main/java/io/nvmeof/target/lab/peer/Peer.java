package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.ConnectionManager;
import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;

/** Starts one end of one test, on the manager's loop. A test that fails completes with an {@link java.io.IOException}. */
public final class Peer {
    private Peer() {}

    /**
     * Serves the first client that comes.
     *
     * @param address the device's, where perftest's TCP port is opened
     * @throws java.io.UncheckedIOException if that port cannot be had
     */
    public static CompletableFuture<PeerResult> serve(
            ConnectionManager manager, InetAddress address, PeerOptions options) {
        Session session = new Session(manager, options, "client");
        if (options.tool() == Tool.RPING) {
            Rping.serve(session);
        } else {
            new PerftestServer(session).listen(address);
        }
        return session.outcome();
    }

    public static CompletableFuture<PeerResult> connect(
            ConnectionManager manager, InetAddress server, PeerOptions options) {
        Session session = new Session(manager, options, "server");
        session.watchPeer();
        if (options.tool() == Tool.RPING) {
            Rping.ping(session, Gid.of(server));
        } else {
            new PerftestClient(session, server).start();
        }
        return session.outcome();
    }
}
