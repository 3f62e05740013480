package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.ReceiveQueue;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** One end of a connection under test: a device, a queue pair, memory, and what has completed. */
final class End {
    static final int MEMORY_BYTES = 1 << 20;

    /** A copy of a completion. */
    record Done(long id, Operation operation, Completion.Status status, int length, Integer immediate, Integer key) {}

    final Gid address;
    final Loop loop;
    final RdmaDevice device;
    final ProtectionDomain domain;
    final CompletionQueue completions;
    final MemorySegment memory = Arena.ofAuto().allocate(MEMORY_BYTES);
    final MemoryRegion region;
    final List<Done> done = new ArrayList<>();
    final List<String> failures = new ArrayList<>();
    final WorkRequest work = new WorkRequest();

    End(Loop loop, Link link, long seed) {
        this(loop, link, DeviceOptions.defaults().withSeed(seed));
    }

    End(Loop loop, Link link, DeviceOptions options) {
        this.loop = loop;
        address = link.address();
        device = SoftDevice.open(loop, link, options);
        domain = device.allocateProtectionDomain();
        completions = device.createCompletionQueue(() -> {});
        region = domain.register(memory, Access.REMOTE_READ_WRITE);
        loop.add(_ -> completions.poll(this::record, Integer.MAX_VALUE));
        SplittableRandom random = new SplittableRandom(options.seed());
        for (int offset = 0; offset < MEMORY_BYTES; offset += Long.BYTES) {
            memory.set(ValueLayout.JAVA_LONG_UNALIGNED, offset, random.nextLong());
        }
    }

    QueuePair newQueuePair(ReceiveQueue shared) {
        QueuePair queuePair = domain.createQueuePair(new QueuePairOptions(completions, completions, 256, 256, shared));
        queuePair.observe(new QueuePair.Observer() {
            @Override
            public void onPeerHeard() {}

            @Override
            public void onFailure(String cause) {
                failures.add(cause);
            }
        });
        return queuePair;
    }

    byte[] bytes(long offset, long length) {
        return memory.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE);
    }

    long count(Counter counter) {
        return device.counters().get(counter);
    }

    List<Completion.Status> statuses() {
        return done.stream().map(Done::status).toList();
    }

    private void record(Completion completion) {
        done.add(new Done(
                completion.id(),
                completion.operation(),
                completion.status(),
                completion.length(),
                completion.hasImmediate() ? completion.immediate() : null,
                completion.hasInvalidatedKey() ? completion.invalidatedKey() : null));
    }
}
