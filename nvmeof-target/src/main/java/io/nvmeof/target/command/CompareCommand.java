package io.nvmeof.target.command;

import io.nvmeof.target.control.NamespaceLane;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.lang.foreign.MemorySegment;

/** Compare: reads the blocks beside the host's data. */
final class CompareCommand extends NvmCommand {
    private static final long NO_MISMATCH = -1;

    @Override
    boolean check(Request request, NamespaceLane lane) {
        if (!checkTransfer(request, lane)) {
            return false;
        }
        request.expectData(transferBytes(request, lane), transferBytes(request, lane));
        return true;
    }

    @Override
    void start(Request request, NamespaceLane lane) {
        Sqe sqe = request.sqe();
        MemorySegment scratch = request.queue().processor().bufferMemory();
        request.io().read(ReadWrite.startLba(sqe), ReadWrite.blockCount(sqe), scratch, request.scratchOffset());
        submit(request, lane);
    }

    @Override
    void onSuccess(Request request, NamespaceLane lane) {
        long given = request.dataOffset();
        long stored = request.scratchOffset();
        int bytes = request.dataBytes();
        MemorySegment scratch = request.io().memory();
        if (MemorySegment.mismatch(request.data(), given, given + bytes, scratch, stored, stored + bytes)
                != NO_MISMATCH) {
            request.refuse(Status.COMPARE_FAILURE, Request.NO_FIELD);
        }
        countRead(request, lane);
        finish(request, lane);
    }
}
