package io.nvmeof.target.command;

import io.nvmeof.target.control.NamespaceLane;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Commands.ReadWrite;

/** Write. All its data has arrived before any of it touches the device, so a broken transfer changes nothing. */
final class WriteCommand extends NvmCommand {
    @Override
    boolean check(Request request, NamespaceLane lane) {
        if (!checkTransfer(request, lane) || !checkWritable(request, lane)) {
            return false;
        }
        request.expectData(transferBytes(request, lane));
        return true;
    }

    @Override
    void start(Request request, NamespaceLane lane) {
        prepare(request);
        submit(request, lane);
    }

    /** Sets the request's block operation up to write its data. */
    static void prepare(Request request) {
        long block = ReadWrite.startLba(request.sqe());
        int count = ReadWrite.blockCount(request.sqe());
        request.io().write(block, count, request.data(), request.dataOffset(), writesThrough(request));
    }

    @Override
    void onSuccess(Request request, NamespaceLane lane) {
        countWrite(request, lane);
        finish(request, lane);
    }
}
