package io.nvmeof.target.lab.peer;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.cm.ConnectionListener;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Timer;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.target.document.Quantities;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One end's part in one test: what it has opened, whether its peer is still there, and the outcome. */
final class Session {
    private static final int LOOKS_PER_TIMEOUT = 16;
    private static final long PARTING_POLL_NS = TimeUnit.MILLISECONDS.toNanos(5);

    private final ConnectionManager manager;
    private final PeerOptions options;
    private final String peerRole;
    private final ProtectionDomain domain;
    private final CompletableFuture<PeerResult> outcome = new CompletableFuture<>();
    private final List<Runnable> closers = new ArrayList<>();
    private Timer watch = Timer.NONE;
    private long packetsSeen;
    private int silentLooks;
    private boolean ended;

    Session(ConnectionManager manager, PeerOptions options, String peerRole) {
        this.manager = manager;
        this.options = options;
        this.peerRole = peerRole;
        domain = manager.device().allocateProtectionDomain();
    }

    /** What a step throws to end the test. The message is for the user. */
    static UncheckedIOException failure(String message) {
        return new UncheckedIOException(new IOException(message));
    }

    ConnectionManager manager() {
        return manager;
    }

    Loop loop() {
        return manager.device().loop();
    }

    PeerOptions options() {
        return options;
    }

    ProtectionDomain domain() {
        return domain;
    }

    /** "the client" or "the server". */
    String peer() {
        return "the " + peerRole;
    }

    CompletableFuture<PeerResult> outcome() {
        return outcome;
    }

    MemoryRegion allocate(int bytes, Access access) {
        return domain.register(Arena.ofAuto().allocate(bytes), access);
    }

    void listen(ConnectionListener listener) {
        manager.listen(options.port(), request -> run(() -> listener.onRequest(request)));
        onEnd(() -> manager.stopListening(options.port()));
    }

    void onEnd(Runnable closer) {
        closers.add(closer);
    }

    /** Runs a step unless the test has ended, and ends it if the step throws. */
    void run(Runnable step) {
        if (ended) {
            return;
        }
        try {
            step.run();
        } catch (UncheckedIOException failure) {
            end(() -> outcome.completeExceptionally(requireNonNull(failure.getCause())));
        } catch (RuntimeException bug) {
            end(() -> outcome.completeExceptionally(bug));
        }
    }

    void succeed(PeerResult result) {
        end(() -> outcome.complete(result));
    }

    /** From now on, a peer that sends nothing for the timeout ends the test. */
    void watchPeer() {
        watch = loop().schedule(options.timeout().toNanos() / LOOKS_PER_TIMEOUT, () -> run(this::look));
    }

    /** The peer was heard, but not by the device. */
    void notePeerHeard() {
        silentLooks = 0;
    }

    private void look() {
        long packets = manager.device().counters().get(Counter.PACKETS_RECEIVED);
        silentLooks = packets == packetsSeen ? silentLooks + 1 : 0;
        packetsSeen = packets;
        if (silentLooks == LOOKS_PER_TIMEOUT) {
            throw failure(peer() + " was silent for " + Quantities.formatDuration(options.timeout())
                    + "; check that it runs " + options.tool() + " with the same options, or raise --timeout");
        }
        watchPeer();
    }

    private void end(Runnable report) {
        if (!ended) {
            ended = true;
            watch.cancel();
            closers.forEach(Runnable::run);
            reportOnceParted(report);
        }
    }

    /** The process exits on the report, so the peer must first have heard of each disconnection. That is bounded. */
    private void reportOnceParted(Runnable report) {
        if (manager.connectionCount() == 0) {
            report.run();
        } else {
            loop().schedule(PARTING_POLL_NS, () -> reportOnceParted(report));
        }
    }
}
