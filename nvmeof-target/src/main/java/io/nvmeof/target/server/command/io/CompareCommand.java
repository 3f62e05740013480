package io.nvmeof.target.server.command.io;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.lang.foreign.MemorySegment;

/** Compare: reads the blocks beside the host's data. */
public final class CompareCommand extends NvmCommand {
    private static final long NO_MISMATCH = -1;

    @Override
    boolean check(Request request, VolumeChannel lane) {
        if (!checkTransfer(request, lane)) {
            return false;
        }
        request.expectData(transferBytes(request, lane), transferBytes(request, lane));
        return true;
    }

    @Override
    void start(Request request, VolumeChannel lane) {
        prepare(request);
        submit(request, lane);
    }

    @Override
    void onSuccess(Request request, VolumeChannel lane) {
        checkMatch(request, request.io(), lane);
        finish(request, lane);
    }

    /** Sets the request's block operation up to read its blocks into its scratch room. */
    static void prepare(Request request) {
        Sqe sqe = request.sqe();
        MemorySegment scratch = request.queue().processor().bufferMemory();
        request.io().read(ReadWrite.startLba(sqe), ReadWrite.blockCount(sqe), scratch, request.scratchOffset());
    }

    /** Compares the host's data with what was read. Returns false after refusing the request. */
    static boolean checkMatch(Request request, BlockIo read, VolumeChannel lane) {
        long given = request.dataOffset();
        long stored = read.memoryOffset();
        int bytes = request.dataBytes();
        countRead(request, lane);
        return MemorySegment.mismatch(request.data(), given, given + bytes, read.memory(), stored, stored + bytes)
                        == NO_MISMATCH
                || request.refuse(Status.COMPARE_FAILURE, Request.NO_FIELD);
    }
}
