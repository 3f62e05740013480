package io.nvmeof.target.server.command.io;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Timer;
import io.nvmeof.target.server.command.Command;
import io.nvmeof.target.server.command.NamespaceAccess;
import io.nvmeof.target.server.command.Session;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A fused Compare and Write, on its queue's reactor. The Compare is held back until the Write has one buffer for both,
 * so no pair holds a buffer while it waits for another. Only with both halves' data does it take the namespace.
 */
public final class FusedPair implements Command {
    /** The Write's buffer holds this three times: its own data, the stored blocks, and the Compare's data. */
    public static final int MAX_BLOCKS = 128;

    /** How long a Compare waits for any next command. Hosts send the halves together. */
    private static final Duration PARTNER_TIMEOUT = Duration.ofSeconds(10);

    private final Loop loop;
    private final CompletableFuture<Boolean> finished = new CompletableFuture<>();
    private Timer partnerTimer = Timer.NONE;
    private boolean awaitsPartner = true;

    // Each is set while this pair has to answer it, or will have to once its data has come.
    private @Nullable Request compare;
    private @Nullable Request write;

    public FusedPair(Loop loop) {
        this.loop = loop;
    }

    /** Something other than a second half has followed the first. */
    public void abandon() {
        partnerTimer.cancel();
        awaitsPartner = false;
        endCompare(Status.FUSED_COMMAND_MISSING);
    }

    @Override
    public boolean admit(Request request) {
        boolean first = request.sqe().fuse() == Sqe.FUSE_FIRST;
        return first ? admitCompare(request) : admitWrite(request);
    }

    @Override
    public void execute(Request request) {
        if (request.sqe().fuse() == Sqe.FUSE_FIRST) {
            takeNamespace(requireNonNull(write));
            return;
        }
        write = request;
        requireNonNull(compare).fetchInto(request.scratchOffset() + request.dataBytes());
    }

    /** Both block operations are the Write's, since it owns the buffer. */
    @Override
    public void resume(Request request) {
        VolumeChannel lane = NvmCommand.laneOf(request);
        Request first = requireNonNull(compare);
        if (request.io().operation() == BlockOperation.WRITE) {
            if (NvmCommand.checkOutcome(request, request.io(), lane)) {
                NvmCommand.countWrite(request, lane);
            }
            finish();
        } else if (NvmCommand.checkOutcome(first, request.io(), lane)
                && CompareCommand.checkMatch(first, request.io(), lane)) {
            WriteCommand.prepare(request);
            submit(request);
        } else {
            request.refuse(Status.FUSED_COMMAND_FAILED, Request.NO_FIELD);
            finish();
        }
    }

    private boolean admitCompare(Request request) {
        VolumeChannel lane = admitHalf(request, IoOpcode.COMPARE);
        if (lane == null) {
            return false;
        }
        request.expectData(NvmCommand.transferBytes(request, lane));
        request.holdBack(() -> {
            compare = request;
            partnerTimer = loop.scheduleTimeout(PARTNER_TIMEOUT.toNanos(), this::abandon);
        });
        request.whenReleased(() -> {
            compare = null;
            loop.execute(() -> endWrite(Status.FUSED_COMMAND_FAILED));
        });
        return true;
    }

    private boolean admitWrite(Request request) {
        partnerTimer.cancel();
        if (compare == null) {
            return request.refuse(
                    awaitsPartner ? Status.FUSED_COMMAND_FAILED : Status.FUSED_COMMAND_MISSING, Sqe.FLAGS);
        }
        request.whenReleased(() -> loop.execute(() -> endCompare(Status.FUSED_COMMAND_FAILED)));
        VolumeChannel lane = admitHalf(request, IoOpcode.WRITE);
        if (lane == null || !NvmCommand.checkWritable(request, lane)) {
            return false;
        }
        if (!compare.subject().equals(lane)
                || ReadWrite.startLba(compare.sqe()) != ReadWrite.startLba(request.sqe())
                || ReadWrite.blockCount(compare.sqe()) != ReadWrite.blockCount(request.sqe())) {
            return request.refuse(Status.INVALID_FIELD, ReadWrite.START_LBA);
        }
        request.expectData(compare.dataBytes(), 2 * compare.dataBytes());
        return true;
    }

    private static @Nullable VolumeChannel admitHalf(Request request, int opcode) {
        if (request.sqe().opcode() != opcode) {
            request.refuse(Status.INVALID_FIELD, Sqe.FLAGS);
            return null;
        }
        if (ReadWrite.blockCount(request.sqe()) > MAX_BLOCKS) {
            request.refuse(Status.ATOMIC_WRITE_UNIT_EXCEEDED, ReadWrite.BLOCK_COUNT);
            return null;
        }
        VolumeChannel lane = NvmCommand.findLane(request);
        // Checked here too, so that a host which is shut out cannot pause the namespace.
        boolean valid = lane != null
                && NvmCommand.checkRange(request, lane)
                && NamespaceAccess.check(request, lane.namespace());
        return valid ? lane : null;
    }

    private void takeNamespace(Request second) {
        Namespace namespace = NvmCommand.laneOf(second).namespace();
        Session.of(second).registry().loop().execute(() -> {
            var _ = namespace.quiesce(() -> {
                loop.execute(() -> readStoredBlocks(second, namespace));
                return finished;
            });
        });
    }

    private void readStoredBlocks(Request second, Namespace namespace) {
        if (second.queue().isClosed()) {
            finish();
        } else if (NamespaceAccess.check(second, namespace)) {
            CompareCommand.prepare(second);
            submit(second);
        } else {
            // The same status for both, so that a host moves the whole pair to another path.
            requireNonNull(compare).fail(second.status());
            finish();
        }
    }

    private void submit(Request second) {
        if (second.queue().isClosed()) {
            finish();
        } else if (NvmCommand.submitIo(second, NvmCommand.laneOf(second))) {
            resume(second);
        }
    }

    private void finish() {
        finished.complete(true);
        endCompare(Status.SUCCESS);
        endWrite(Status.SUCCESS);
    }

    private void endCompare(int failure) {
        Request half = compare;
        compare = null;
        end(half, failure);
    }

    private void endWrite(int failure) {
        Request half = write;
        write = null;
        end(half, failure);
    }

    private static void end(@Nullable Request half, int failure) {
        if (half == null) {
            return;
        }
        if (failure != Status.SUCCESS) {
            half.refuse(failure, Request.NO_FIELD);
        }
        half.complete();
    }
}
