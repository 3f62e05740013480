package io.nvmeof.target.lab.peer;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.CloseReason;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.MemoryRegion;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The client of perftest's tools. Their server must have been given the same size, count and queue pairs. */
final class PerftestClient {
    /** The server takes this for its own limit, and ConnectX adapters have no more. */
    private static final int READS = 16;

    private static final int CONNECT_ATTEMPTS = 50;
    private static final long CONNECT_PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The server fails unless its last message is acknowledged, which may take a repeat. */
    private static final long LINGER_NS = TimeUnit.MILLISECONDS.toNanos(200);

    private final Session session;
    private final PeerOptions options;
    private final InetAddress server;
    private final MemoryRegion buffer;
    private final List<End> ends = new ArrayList<>();
    private final List<Keys> ownKeys = new ArrayList<>();
    private final List<Keys> serverKeys = new ArrayList<>();
    private @Nullable Exchange exchange;

    PerftestClient(Session session, InetAddress server) {
        this.session = session;
        this.server = server;
        options = session.options();
        buffer = session.allocate(options.messageBytes(), Access.LOCAL);
    }

    void start() {
        if (options.rdmaCm()) {
            CmControl control =
                    new CmControl(session, session.manager().device().address(), Gid.of(server));
            control.end().connect(control.remote(), () -> begin(control));
        } else {
            TcpControl.connect(session, server, this::begin);
        }
    }

    private void begin(Control control) {
        exchange = new Exchange(session, control, true);
        int count = options.load().queuePairs();
        Steps steps = new Steps().add(exchange::greet);
        if (options.rdmaCm()) {
            steps.add(next -> swap(Keys.NONE, _ -> next.run()))
                    .repeat(count, (_, next) -> connect(CONNECT_ATTEMPTS, next))
                    .add(next -> swap(Keys.NONE, _ -> next.run()));
        }
        // The tools order the swaps after the first round differently, but with one queue pair that comes to the same.
        steps.repeat(count, this::pair)
                .repeat(count, (index, next) -> swap(ownKeys.get(index), _ -> next.run()))
                .add(this::keepInStep);
        if (options.tool() == Tool.IB_SEND_LAT) {
            steps.add(this::keepInStep).run(() -> new LatencyRun(session, ends.getFirst(), buffer, this::part).start());
        } else {
            steps.run(() -> new BandwidthRun(session, ends, serverKeys, buffer, this::report).start());
        }
    }

    private Exchange exchange() {
        return requireNonNull(exchange);
    }

    private void swap(Keys own, Consumer<Keys> then) {
        exchange().sendKeys(own);
        exchange().receiveKeys(then);
    }

    private void keepInStep(Runnable then) {
        swap(ownKeys.getFirst(), _ -> then.run());
    }

    /** The server starts to listen only after it has answered, so it may refuse at first. */
    private void connect(int attempts, Runnable then) {
        End end = new End(session, options.load().depth());
        end.onClose(reason -> {
            if (reason.kind() == CloseReason.Kind.REJECTED && attempts > 1) {
                end.close();
                session.loop().schedule(CONNECT_PAUSE_NS, () -> session.run(() -> connect(attempts - 1, then)));
            } else {
                end.failTest(reason);
            }
        });
        end.connect(Gid.of(server), () -> {
            ends.add(end);
            end.onClose(end::failTest);
            then.run();
        });
    }

    private void pair(int index, Runnable then) {
        if (!options.rdmaCm()) {
            ends.add(new End(session, options.load().depth()));
        }
        End end = ends.get(index);
        Keys own = new Keys(
                READS,
                end.number(),
                Exchange.newPsn(),
                buffer.remoteKey(),
                0,
                exchange().control().local());
        ownKeys.add(own);
        swap(own, answer -> {
            if (serverKeys.stream().anyMatch(earlier -> earlier.queuePair() == answer.queuePair())) {
                throw Session.failure("the server has only " + index + " of "
                        + options.load().queuePairs() + " queue pairs; give it the same -q");
            }
            serverKeys.add(answer);
            if (!options.rdmaCm()) {
                checkAddress(answer.gid());
                end.join(exchange().path(own, answer));
            }
            then.run();
        });
    }

    /** The load goes only where the user has aimed it. */
    private void checkAddress(Gid offered) {
        if (!offered.equals(Gid.of(server))) {
            throw Session.failure("the server at " + Gid.of(server) + " wants the traffic at " + offered
                    + "; name that address, choose its GID with -x, or use -R on both ends");
        }
    }

    private void report(PeerResult.Bandwidth result) {
        keepInStep(() -> exchange().sendReport(result, () -> part(result)));
    }

    /** The server closes its queue pairs as soon as it has answered. */
    private void part(PeerResult result) {
        ends.forEach(end -> end.onClose(_ -> {}));
        keepInStep(() -> {
            exchange().control().onPeerLeft(() -> session.succeed(result));
            session.loop().schedule(LINGER_NS, () -> session.succeed(result));
        });
    }
}
