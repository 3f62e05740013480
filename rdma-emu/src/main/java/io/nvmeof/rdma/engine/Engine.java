package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Link;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * The parts that all queue pairs of one device share.
 *
 * @param scratch where a payload that spans several buffers is joined
 */
record Engine(
        Link link,
        DeviceOptions options,
        QueuePairTable queuePairs,
        KeyTable keys,
        WorkPool workPool,
        Scheduler scheduler,
        MemorySegment scratch,
        Map<Gid, PeerBudget> peerBudgets) {

    Engine(Link link, DeviceOptions options) {
        this(link, options, new SplittableRandom(options.seed()));
    }

    private Engine(Link link, DeviceOptions options, RandomGenerator random) {
        this(
                link,
                options,
                new QueuePairTable(link.shard(), options.maxQueuePairs(), random),
                new KeyTable(random),
                new WorkPool(),
                new Scheduler(),
                Arena.ofAuto().allocate(PathMtu.MTU_4096.bytes()),
                new HashMap<>());
    }

    /** The budget that all queue pairs to this peer share. Pair it with {@link #leavePeer}. */
    PeerBudget joinPeer(Gid remote) {
        PeerBudget budget = peerBudgets.computeIfAbsent(remote, _ -> new PeerBudget(link.windowBytes()));
        budget.join();
        return budget;
    }

    void leavePeer(Gid remote) {
        peerBudgets.computeIfPresent(remote, (_, budget) -> budget.leave() ? null : budget);
    }
}
