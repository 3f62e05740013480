package io.nvmeof.rdma.link.udp;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.loop.Task;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A started link on its own reactor, which collects what arrives. */
final class Station implements Task, AutoCloseable {
    private static final long PATIENCE_SECONDS = 10;

    private final BlockingQueue<Packet> arrived = new LinkedBlockingQueue<>();
    private final Reactor reactor;
    private final UdpLink link;

    Station(Reactor reactor, UdpLink link) {
        this.reactor = reactor;
        this.link = link;
    }

    /** A reactor that sleeps at once, so that a lost wake-up shows. */
    static Reactor newReactor() {
        return Reactor.start("udp-test", Duration.ZERO);
    }

    void start() {
        run(() -> {
            link.start((frame, _) -> arrived.add(Packet.copyOf(frame)));
            reactor.add(this);
        });
    }

    UdpLink link() {
        return link;
    }

    Gid address() {
        return link.address();
    }

    void run(Runnable action) {
        CompletableFuture.runAsync(action, reactor)
                .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join();
    }

    /** Sends the packets with one flush. */
    void send(List<Packet> packets) {
        run(() -> {
            try (Arena arena = Arena.ofConfined()) {
                for (Packet packet : packets) {
                    Frame frame = requireNonNull(link.claim(packet.trafficClass()));
                    packet.fill(frame, arena);
                    link.send(frame, 0);
                }
                link.flush(0);
            }
        });
    }

    List<Packet> take(int count) throws InterruptedException {
        List<Packet> packets = new ArrayList<>();
        while (packets.size() < count) {
            Packet next = arrived.poll(PATIENCE_SECONDS, TimeUnit.SECONDS);
            assertThat(next)
                    .as("packet %d of %d; %s", packets.size(), count, link.counters())
                    .isNotNull();
            packets.add(next);
        }
        return packets;
    }

    @Override
    public int poll(long nowNs) {
        return link.poll(nowNs);
    }

    @Override
    public void close() {
        reactor.close();
        link.close();
    }
}
