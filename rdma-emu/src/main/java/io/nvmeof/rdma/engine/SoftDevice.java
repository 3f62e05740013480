package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.engine.work.Completions;
import io.nvmeof.rdma.engine.work.Domain;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.ManagementPort;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import java.util.List;
import org.agrona.DirectBuffer;

/** An RDMA adapter in software, on any {@link Link}. */
public final class SoftDevice implements RdmaDevice {
    private final Loop loop;
    private final Link link;
    private final Counters counters;
    private final Engine engine;
    private final ManagementQueue management;
    private final Task driver = new Driver();
    private boolean closed;

    private SoftDevice(Loop loop, Link link, DeviceOptions options) {
        this.loop = loop;
        this.link = link;
        counters = link.counters();
        engine = new Engine(loop, link, options);
        management = new ManagementQueue(link);
    }

    public static RdmaDevice open(Loop loop, Link link) {
        return open(loop, link, DeviceOptions.defaults());
    }

    /** Takes over the link and adds the device to the loop. Call it on that loop. */
    public static RdmaDevice open(Loop loop, Link link, DeviceOptions options) {
        if (options.needsSimulation() && !link.carriesAnnexes()) {
            throw new IllegalArgumentException(
                    "selective repeat, HPCC and TIMELY need a simulated link, as no real adapter would understand"
                            + " them");
        }
        SoftDevice device = new SoftDevice(loop, link, options);
        loop.add(device.driver);
        link.start(device::onFrame);
        return device;
    }

    @Override
    public Loop loop() {
        return loop;
    }

    @Override
    public Gid address() {
        return link.address();
    }

    @Override
    public PathMtu pathMtu(Gid remote) {
        return link.pathMtu(remote);
    }

    @Override
    public boolean isDirect() {
        return link.isDirect();
    }

    @Override
    public int windowBytes() {
        return link.windowBytes();
    }

    @Override
    public Counters counters() {
        return counters;
    }

    @Override
    public List<QueuePair> queuePairs() {
        return List.copyOf(engine.queuePairs().all());
    }

    @Override
    public ProtectionDomain allocateProtectionDomain() {
        return new Domain(
                engine.keys(),
                engine.workPool(),
                (domain, options) ->
                        engine.queuePairs().create(number -> new RcQueuePair(engine, domain, number, options)));
    }

    @Override
    public CompletionQueue createCompletionQueue(Runnable onReady) {
        return new Completions(engine.workPool(), onReady);
    }

    @Override
    public ManagementPort managementPort() {
        return management;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        driver.flush(loop.nowNs());
        closed = true;
        engine.queuePairs().all().forEach(queuePair -> queuePair.fail("the device was closed"));
        loop.remove(driver);
        link.close();
    }

    private void onFrame(Frame frame, long nowNs) {
        counters.increment(Counter.PACKETS_RECEIVED);
        DirectBuffer header = frame.header();
        Opcode opcode = Bth.opcode(header);
        int destination = Bth.destination(header);
        if (opcode == null) {
            counters.increment(Counter.DROP_UNKNOWN_OPCODE);
        } else if (!Bth.isInDefaultPartition(header)) { // IBA C9-43
            counters.increment(Counter.DROP_WRONG_KEY);
        } else if (opcode == Opcode.DATAGRAM_SEND) {
            management.onFrame(frame);
        } else {
            RcQueuePair queuePair = engine.queuePairs().find(destination);
            if (queuePair == null) { // IBA C9-37
                counters.increment(Counter.DROP_NO_QUEUE_PAIR);
            } else {
                queuePair.onFrame(opcode, frame, nowNs);
            }
        }
    }

    /** Receives at the start of a turn and transmits at its end. */
    private final class Driver implements Task {
        @Override
        public int poll(long nowNs) {
            if (closed) {
                return 0;
            }
            return link.poll(nowNs) + engine.scheduler().expire(nowNs);
        }

        @Override
        public int flush(long nowNs) {
            if (closed) {
                return 0;
            }
            Scheduler scheduler = engine.scheduler();
            int sent = management.transmit(nowNs);
            Receipts receipts = engine.receipts();
            if (receipts != null) {
                sent += receipts.transmit(nowNs);
            }
            sent += link.batchesRuns() ? scheduler.transmitInStages(nowNs) : scheduler.transmit(nowNs);
            if (sent > 0) {
                link.flush(nowNs);
                counters.add(Counter.PACKETS_SENT, sent);
            }
            return sent + engine.workPool().takeCompletedCount();
        }

        @Override
        public long nextDeadlineNs() {
            return engine.scheduler().nextDeadlineNs();
        }
    }
}
