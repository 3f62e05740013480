package io.nvmeof.benchmarks;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.local.LocalNetwork;
import io.nvmeof.rdma.link.udp.UdpLink;
import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.io.IOException;
import java.net.InetAddress;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Two queue pairs with no NVMe above them: on one thread, or on two with UDP between. */
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class QueuePairBenchmark extends Defaults {
    private static final int MESSAGES = 5000;
    private static final int PING_BYTES = 64;
    private static final int WRITE_BYTES = 64 * 1024;
    private static final int DEPTH = 8;

    @Param({"local", "udp"})
    public String link;

    private End near;
    private End far;
    private Batch batch;
    private int unsent;
    private int unfinished;

    @Setup
    public void connect() throws IOException {
        Reactor nearLoop = Reactor.start("near");
        Reactor farLoop = link.equals("udp") ? Reactor.start("far") : nearLoop;
        LocalNetwork network = new LocalNetwork();
        near = openEnd(nearLoop, network, "127.0.91.1", this::onNearCompletion);
        far = openEnd(farLoop, network, "127.0.91.2", _ -> far.answer());
        farLoop.await(() -> far.join(near));
        nearLoop.await(() -> near.join(far));
        batch = new Batch(nearLoop);
    }

    @TearDown
    public void close() {
        near.loop.close();
        far.loop.close();
    }

    /** Round trips of a 64-byte SEND. */
    @Benchmark
    @OperationsPerInvocation(MESSAGES)
    public void pingPong() throws InterruptedException {
        batch.run(() -> {
            unfinished = MESSAGES;
            near.answer();
        });
    }

    /** WRITEs of 64 KiB, eight at a time. */
    @Benchmark
    @OperationsPerInvocation(MESSAGES)
    public void bandwidth() throws InterruptedException {
        batch.run(() -> {
            unfinished = MESSAGES;
            unsent = MESSAGES;
            for (int i = 0; i < DEPTH; i++) {
                writeNext();
            }
        });
    }

    private void onNearCompletion(Completion completion) {
        if (completion.status() != Completion.Status.SUCCESS) {
            batch.fail(completion.status().name());
        } else if (--unfinished == 0) {
            batch.finish();
        } else if (completion.operation() == Operation.RECEIVE) {
            near.answer();
        } else if (unsent > 0) {
            writeNext();
        }
    }

    private void writeNext() {
        unsent--;
        near.queuePair.postSend(near.work.write(0, 0, far.region.remoteKey()).add(near.region, 0, WRITE_BYTES));
    }

    private End openEnd(Reactor loop, LocalNetwork network, String literal, CompletionQueue.Handler handler)
            throws IOException {
        InetAddress address = InetAddress.ofLiteral(literal);
        Link opened = link.equals("udp")
                ? UdpLink.open(loop, address, UdpOptions.DEFAULT)
                : loop.call(() -> network.attach(Gid.of(address)));
        return loop.call(() -> new End(loop, opened, handler));
    }

    private static final class End {
        final Reactor loop;
        final Gid address;
        final MemoryRegion region;
        final QueuePair queuePair;
        final WorkRequest work = new WorkRequest();

        End(Reactor loop, Link link, CompletionQueue.Handler handler) {
            this.loop = loop;
            address = link.address();
            RdmaDevice device = SoftDevice.open(loop, link);
            ProtectionDomain domain = device.allocateProtectionDomain();
            CompletionQueue completions = device.createCompletionQueue(() -> {});
            region = domain.register(offHeap(WRITE_BYTES), Access.REMOTE_WRITE);
            queuePair = domain.createQueuePair(QueuePairOptions.of(completions, 2 * DEPTH, 2));
            loop.add(_ -> completions.poll(handler, DEPTH));
        }

        void join(End peer) {
            int number = peer.queuePair.number();
            queuePair.readyToReceive(
                    new PeerPath(address, peer.address, number, PathMtu.MTU_4096, 0, 0, 0, 0, 0, RetryPolicy.DEFAULT));
            queuePair.readyToSend();
            queuePair.postReceive(work.receive(0).add(region, 0, PING_BYTES));
        }

        void answer() {
            queuePair.postReceive(work.receive(0).add(region, 0, PING_BYTES));
            queuePair.postSend(work.send(0).add(region, PING_BYTES, PING_BYTES).unsignalled());
        }
    }
}
