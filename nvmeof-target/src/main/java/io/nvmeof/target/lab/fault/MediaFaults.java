package io.nvmeof.target.lab.fault;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.fault.BlockRange;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.volume.VolumeChannel;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies the rules to commands' block operations. While there is such a rule, they all pass through here. */
public final class MediaFaults {
    private final FaultPlan plan;

    MediaFaults(FaultPlan plan) {
        this.plan = plan;
    }

    public boolean isActive() {
        return plan.onMedia().length > 0;
    }

    /** Starts the request's block operation, on its reactor. The command hears of its end in a later call. */
    public void submit(Request request, VolumeChannel lane) {
        BlockIo io = request.io();
        BlockHandler command = (BlockHandler) requireNonNull(io.attachment());
        Namespace namespace = lane.namespace();
        List<Rule> rules = rulesFor(namespace);
        Loop reactor = request.queue().processor().loop();
        Runnable finish = () -> {
            io.attach(command);
            if (io.status() == BlockStatus.OK) {
                afterSuccess(rules, request, namespace);
            }
            command.onComplete(io);
        };
        if (io.operation() == BlockOperation.WRITE) {
            corrupt(rules, request, namespace);
        }
        VolatileCache cache = cacheOf(rules);
        if (isRead(io) && meetsBadBlock(rules, request, namespace)) {
            io.setStatus(BlockStatus.IO_ERROR);
            reactor.execute(finish);
        } else if (!isRead(io) && cache != null) {
            cache.perform(namespace, io, () -> reactor.execute(finish));
        } else if (lane.blocks().submit(io.attach((BlockHandler) _ -> finish.run()))) {
            reactor.execute(finish);
        }
    }

    /** The flush of a shutdown, or the erasure of a format, has succeeded. */
    void afterOwnOperation(Namespace namespace, BlockIo io) {
        List<Rule> rules = rulesFor(namespace);
        heal(rules, namespace, io);
        VolatileCache cache = cacheOf(rules);
        if (cache != null) {
            cache.forget(namespace);
        }
    }

    private void afterSuccess(List<Rule> rules, Request request, Namespace namespace) {
        heal(rules, namespace, request.io());
        if (request.io().operation() == BlockOperation.READ) {
            corrupt(rules, request, namespace);
        }
    }

    private boolean meetsBadBlock(List<Rule> rules, Request request, Namespace namespace) {
        for (Rule rule : rules) {
            if (rule.action() == FaultAction.BAD_BLOCKS
                    && rule.badBlocks().touches(namespace, request.io())
                    && hits(rule, request)) {
                return true;
            }
        }
        return false;
    }

    private void corrupt(List<Rule> rules, Request request, Namespace namespace) {
        for (Rule rule : rules) {
            if (rule.action() == FaultAction.CORRUPT_DATA
                    && rule.match().coversBlocks(request.io())
                    && hits(rule, request)) {
                flipBit(rule, request.io(), namespace.geometry().blockBytes());
                return;
            }
        }
    }

    private boolean hits(Rule rule, Request request) {
        if (rule.match().covers(CommandGate.originOf(request.queue()))
                && rule.match().coversKind(request)
                && rule.fires()) {
            plan.reportHit(rule, request.queue());
            return true;
        }
        return false;
    }

    private List<Rule> rulesFor(Namespace namespace) {
        return Stream.of(plan.onMedia())
                .filter(rule -> rule.match().coversNamespace(namespace.subsystemNqn(), namespace.id()))
                .toList();
    }

    /** In the first block that the rule covers. */
    private static void flipBit(Rule rule, BlockIo io, int blockBytes) {
        BlockRange blocks = rule.match().blocks();
        long skippedBlocks = blocks == null ? 0 : Math.max(0, blocks.first() - io.block());
        int bit = rule.trigger().nextRandom(blockBytes * Byte.SIZE);
        long offset = io.memoryOffset() + skippedBlocks * blockBytes + bit / Byte.SIZE;
        byte flipped = (byte) (io.memory().get(ValueLayout.JAVA_BYTE, offset) ^ (1 << (bit % Byte.SIZE)));
        io.memory().set(ValueLayout.JAVA_BYTE, offset, flipped);
    }

    private static void heal(List<Rule> rules, Namespace namespace, BlockIo io) {
        for (Rule rule : rules) {
            if (rule.action() == FaultAction.BAD_BLOCKS && io.operation().modifies()) {
                rule.badBlocks().heal(namespace, io);
            }
        }
    }

    private static @Nullable VolatileCache cacheOf(List<Rule> rules) {
        return rules.stream()
                .filter(rule -> rule.action() == FaultAction.POWER_LOSS)
                .findFirst()
                .map(Rule::cache)
                .orElse(null);
    }

    private static boolean isRead(BlockIo io) {
        return io.operation() == BlockOperation.READ || io.operation() == BlockOperation.LEASE;
    }
}
