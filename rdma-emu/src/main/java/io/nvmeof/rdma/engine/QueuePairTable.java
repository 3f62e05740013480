package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.wire.Bth;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.random.RandomGenerator;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A device's queue pairs by number. Numbers start at random and count on, so a late packet finds no successor. */
final class QueuePairTable {
    /** The low numbers are special in InfiniBand, and so is the highest. */
    private static final int FIRST_NUMBER = 1 << Shard.GROUP_SHIFT;

    private static final int MAX_QUEUE_PAIRS = 65_536;

    private final Int2ObjectHashMap<RcQueuePair> byNumber = new Int2ObjectHashMap<>();
    private final Shard shard;
    private int lastNumber;

    QueuePairTable(Shard shard, RandomGenerator random) {
        this.shard = shard;
        lastNumber = random.nextInt(FIRST_NUMBER, Bth.QUEUE_PAIR_MASK);
    }

    RcQueuePair create(IntFunction<RcQueuePair> withNumber) {
        if (byNumber.size() >= MAX_QUEUE_PAIRS) {
            throw new IllegalStateException("the device has reached its limit of " + MAX_QUEUE_PAIRS + " queue pairs");
        }
        do {
            advance();
        } while (shard.ownerOfQueuePair(lastNumber) != shard.index() || byNumber.containsKey(lastNumber));
        RcQueuePair queuePair = withNumber.apply(lastNumber);
        byNumber.put(lastNumber, queuePair);
        return queuePair;
    }

    /** To the next number or, from another shard's group, to the start of the next group. */
    private void advance() {
        if (shard.ownerOfQueuePair(lastNumber) != shard.index()) {
            lastNumber |= (1 << Shard.GROUP_SHIFT) - 1;
        }
        lastNumber = lastNumber + 1 >= Bth.QUEUE_PAIR_MASK ? FIRST_NUMBER : lastNumber + 1;
    }

    @Nullable
    RcQueuePair find(int number) {
        return byNumber.get(number);
    }

    void remove(RcQueuePair queuePair) {
        if (find(queuePair.number()) == queuePair) {
            byNumber.remove(queuePair.number());
        }
    }

    List<RcQueuePair> all() {
        return new ArrayList<>(byNumber.values());
    }
}
