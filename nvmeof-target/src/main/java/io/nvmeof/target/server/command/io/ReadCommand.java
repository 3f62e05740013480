package io.nvmeof.target.server.command.io;

import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.target.server.command.Session;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Commands.ReadWrite;

/**
 * Read. Where the transport allows, the device's own pages are the data. Over a network they cannot be: a resent
 * packet would be read again, and could mix old and new bytes within a block.
 */
public final class ReadCommand extends NvmCommand {
    @Override
    boolean check(Request request, VolumeChannel lane) {
        if (!checkTransfer(request, lane)) {
            return false;
        }
        if (leases(request, lane)) {
            request.expectLeasedData(transferBytes(request, lane));
        } else {
            request.expectData(transferBytes(request, lane));
        }
        return true;
    }

    @Override
    void start(Request request, VolumeChannel lane) {
        if (!flushesFirst(request, lane)) {
            read(request, lane);
        }
    }

    @Override
    void onSuccess(Request request, VolumeChannel lane) {
        BlockOperation finished = request.io().operation();
        if (finished == BlockOperation.FLUSH) {
            read(request, lane);
            return;
        }
        if (finished == BlockOperation.LEASE) {
            request.useLease(lane.blocks());
        }
        if (!request.isRepeated()) {
            countRead(request, lane);
        }
        finish(request, lane);
    }

    private void read(Request request, VolumeChannel lane) {
        long block = ReadWrite.startLba(request.sqe());
        int count = ReadWrite.blockCount(request.sqe());
        if (request.expectsLeasedData()) {
            request.io().lease(block, count);
        } else {
            request.io().read(block, count, request.data(), request.dataOffset());
        }
        submit(request, lane);
    }

    private static boolean leases(Request request, VolumeChannel lane) {
        return request.queue().transport().canSendLeasedPages()
                && lane.blocks().canLease()
                && !Session.of(request).mediaFaults().isActive();
    }
}
