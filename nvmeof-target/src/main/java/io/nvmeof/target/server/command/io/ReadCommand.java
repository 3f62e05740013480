package io.nvmeof.target.server.command.io;

import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.spec.Commands.ReadWrite;

/**
 * Read. Where the transport allows, the device's own pages are the data. Over a network they cannot be: a resent
 * packet would be read again, and could mix old and new bytes within a block.
 */
final class ReadCommand extends NvmCommand {
    @Override
    boolean check(CommandRequest request) {
        if (!checkTransfer(request)) {
            return false;
        }
        if (leases(request)) {
            request.expectLeasedData(transferBytes(request));
        } else {
            request.expectData(transferBytes(request));
        }
        return true;
    }

    @Override
    void start(CommandRequest request) {
        if (!flushesFirst(request)) {
            read(request);
        }
    }

    @Override
    void onSuccess(CommandRequest request) {
        BlockOperation finished = request.io().operation();
        if (finished == BlockOperation.FLUSH) {
            read(request);
            return;
        }
        if (finished == BlockOperation.LEASE) {
            request.useLease();
        }
        if (!request.isRepeated()) {
            countRead(request);
        }
        request.complete();
    }

    private void read(CommandRequest request) {
        long block = ReadWrite.startLba(request.sqe());
        int count = ReadWrite.blockCount(request.sqe());
        if (request.expectsLeasedData()) {
            request.io().lease(block, count);
        } else {
            request.io().read(block, count, request.data(), request.dataOffset());
        }
        submit(request);
    }

    private static boolean leases(CommandRequest request) {
        return request.queue().transport().canSendLeasedPages()
                && request.channel().canLease();
    }
}
