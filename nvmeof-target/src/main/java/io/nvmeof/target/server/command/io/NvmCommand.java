package io.nvmeof.target.server.command.io;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.target.lab.fault.MediaFaults;
import io.nvmeof.target.server.command.Command;
import io.nvmeof.target.server.command.NamespaceAccess;
import io.nvmeof.target.server.command.Session;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.volume.Statistic;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import org.jspecify.annotations.Nullable;

/** A command on a namespace's blocks. Nothing on its way takes a lock, and only Verify allocates. */
abstract class NvmCommand implements Command {
    @Override
    public final boolean admit(Request request) {
        VolumeChannel lane = findLane(request);
        return lane != null && check(request, lane);
    }

    @Override
    public final void execute(Request request) {
        VolumeChannel lane = laneOf(request);
        if (!lane.enterOrPark(request)) {
            return;
        }
        if (NamespaceAccess.check(request, lane.namespace())) {
            start(request, lane);
        } else {
            finish(request, lane);
        }
    }

    @Override
    public final void resume(Request request) {
        VolumeChannel lane = laneOf(request);
        if (checkOutcome(request, request.io(), lane)) {
            onSuccess(request, lane);
        } else {
            finish(request, lane);
        }
    }

    /** Makes the lane of the namespace that the command names its subject. Null after refusing the request. */
    static @Nullable VolumeChannel findLane(Request request) {
        Namespace namespace = NamespaceAccess.findUnchecked(request);
        if (namespace == null) {
            return null;
        }
        VolumeChannel lane = namespace.lane(request.queue().processor());
        request.setSubject(lane);
        return lane;
    }

    /** Returns false after refusing the request, if the block operation has failed. */
    static boolean checkOutcome(Request request, BlockIo io, VolumeChannel lane) {
        switch (io.status()) {
            case OK -> {
                return true;
            }
            case OUT_OF_RANGE -> request.refuse(Status.LBA_OUT_OF_RANGE, ReadWrite.START_LBA);
            case READ_ONLY -> request.refuse(Status.WRITE_PROTECTED, Sqe.NSID);
            case NO_SPACE -> request.refuse(Status.CAPACITY_EXCEEDED, Request.NO_FIELD);
            case IO_ERROR -> {
                boolean reading = io.operation() == BlockOperation.READ || io.operation() == BlockOperation.LEASE;
                request.refuse(reading ? Status.UNRECOVERED_READ_ERROR : Status.WRITE_FAULT, Request.NO_FIELD);
                lane.count(Statistic.MEDIA_ERRORS, 1);
            }
        }
        return false;
    }

    /** Checks the entry and declares its data. Returns false after refusing the request. */
    abstract boolean check(Request request, VolumeChannel lane);

    /** Sets up the request's block operation, and {@link #submit}s it. */
    abstract void start(Request request, VolumeChannel lane);

    void onSuccess(Request request, VolumeChannel lane) {
        finish(request, lane);
    }

    /** The one way for a command that has started to end. */
    static void finish(Request request, VolumeChannel lane) {
        lane.leave();
        request.complete();
    }

    final void submit(Request request, VolumeChannel lane) {
        if (request.queue().isClosed()) {
            // A further step could land on top of what the host has written since, on its next connection.
            finish(request, lane);
        } else if (submitIo(request, lane)) {
            resume(request);
        }
    }

    /** Returns true if the request's block operation has completed. Otherwise its command is resumed later. */
    static boolean submitIo(Request request, VolumeChannel lane) {
        MediaFaults faults = Session.of(request).mediaFaults();
        if (faults.isActive()) {
            faults.submit(request, lane);
            return false;
        }
        return lane.blocks().submit(request.io());
    }

    /** With FUA, what is read must be on the medium, so a flush comes first. Returns whether it has submitted one. */
    final boolean flushesFirst(Request request, VolumeChannel lane) {
        if (!ReadWrite.forceUnitAccess(request.sqe())) {
            return false;
        }
        request.io().flush();
        submit(request, lane);
        return true;
    }

    static boolean checkRange(Request request, VolumeChannel lane) {
        Sqe sqe = request.sqe();
        return lane.geometry().contains(ReadWrite.startLba(sqe), ReadWrite.blockCount(sqe))
                || request.refuse(Status.LBA_OUT_OF_RANGE, ReadWrite.START_LBA);
    }

    /** For a command whose blocks cross the fabric. */
    static boolean checkTransfer(Request request, VolumeChannel lane) {
        if (transferBytes(request, lane) > Limits.MAX_TRANSFER_BYTES) {
            return request.refuse(Status.INVALID_FIELD, ReadWrite.BLOCK_COUNT);
        }
        return checkRange(request, lane);
    }

    static boolean checkWritable(Request request, VolumeChannel lane) {
        return !lane.geometry().readOnly() || request.refuse(Status.WRITE_PROTECTED, Sqe.NSID);
    }

    static int transferBytes(Request request, VolumeChannel lane) {
        return ReadWrite.blockCount(request.sqe()) * lane.geometry().blockBytes();
    }

    /** Whether a change must be durable before it completes. */
    static boolean writesThrough(Request request) {
        return ReadWrite.forceUnitAccess(request.sqe()) || !usesWriteCache(request);
    }

    static boolean usesWriteCache(Request request) {
        return Session.of(request).controller().settings().isWriteCacheEnabled();
    }

    static void countRead(Request request, VolumeChannel lane) {
        lane.count(Statistic.READ_COMMANDS, 1);
        lane.count(Statistic.BYTES_READ, request.dataBytes());
    }

    static void countWrite(Request request, VolumeChannel lane) {
        lane.count(Statistic.WRITE_COMMANDS, 1);
        lane.count(Statistic.BYTES_WRITTEN, request.dataBytes());
    }

    static VolumeChannel laneOf(Request request) {
        return (VolumeChannel) request.subject();
    }
}
