package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.queue.CapsuleProcessor;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.volume.Statistic;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Sqe;

/** Verify: reads the blocks, piece by piece, and sends none. The transfer limit does not apply. */
public final class VerifyCommand extends NvmCommand {
    private static final int PIECE_BYTES = Limits.MAX_TRANSFER_BYTES;

    @Override
    boolean check(Request request, VolumeChannel lane) {
        request.expectData(0, Math.min(transferBytes(request, lane), PIECE_BYTES));
        return checkRange(request, lane);
    }

    @Override
    void start(Request request, VolumeChannel lane) {
        if (!flushesFirst(request, lane)) {
            onSuccess(request, lane);
        }
    }

    @Override
    void onSuccess(Request request, VolumeChannel lane) {
        Sqe sqe = request.sqe();
        long pieceBlocks = PIECE_BYTES / lane.geometry().blockBytes();
        long done = request.nextStep() * pieceBlocks;
        long left = ReadWrite.blockCount(sqe) - done;
        if (left <= 0) {
            lane.count(Statistic.BYTES_READ, transferBytes(request, lane));
            finish(request, lane);
            return;
        }
        CapsuleProcessor processor = request.queue().processor();
        long block = ReadWrite.startLba(sqe) + done;
        request.io().read(block, Math.min(left, pieceBlocks), processor.bufferMemory(), request.scratchOffset());
        // Cached pieces complete at once, so other queues get a turn between them.
        processor.loop().execute(() -> submit(request, lane));
    }
}
