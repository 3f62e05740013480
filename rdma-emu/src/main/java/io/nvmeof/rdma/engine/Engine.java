package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.engine.work.KeyTable;
import io.nvmeof.rdma.engine.work.WorkPool;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.verbs.PeerPath;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The parts that all queue pairs of one device share.
 *
 * @param scratch where a payload that spans several buffers is joined
 * @param receipts only on a link that carries annexes
 */
record Engine(
        Loop loop,
        Link link,
        DeviceOptions options,
        QueuePairTable queuePairs,
        KeyTable keys,
        WorkPool workPool,
        Scheduler scheduler,
        MemorySegment scratch,
        Map<PeerPriority, PeerBudget> peerBudgets,
        @Nullable Receipts receipts) {

    /** Each priority has a budget of its own, so that a paused one cannot hold up the others. */
    record PeerPriority(Gid remote, int priority) {
        PeerPriority(PeerPath path) {
            this(path.remote(), TrafficClass.priority(path.trafficClass()));
        }
    }

    Engine(Loop loop, Link link, DeviceOptions options) {
        this(loop, link, options, new SplittableRandom(options.seed()));
    }

    private Engine(Loop loop, Link link, DeviceOptions options, RandomGenerator random) {
        this(
                loop,
                link,
                options,
                new QueuePairTable(link.shard(), random),
                new KeyTable(random),
                new WorkPool(),
                new Scheduler(link),
                Arena.ofAuto().allocate(PathMtu.MTU_4096.bytes()),
                new HashMap<>(),
                link.carriesAnnexes() ? new Receipts() : null);
    }

    /** The budget that all queue pairs to this peer and of this priority share. Pair it with {@link #leavePeer}. */
    PeerBudget joinPeer(PeerPath path) {
        PeerBudget budget =
                peerBudgets.computeIfAbsent(new PeerPriority(path), _ -> new PeerBudget(link.windowBytes()));
        budget.join();
        return budget;
    }

    void leavePeer(PeerPath path) {
        peerBudgets.computeIfPresent(new PeerPriority(path), (_, budget) -> budget.leave() ? null : budget);
    }
}
