package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.spec.Commands.ReadWrite;

/** Write. All its data has arrived before any of it touches the device, so a broken transfer changes nothing. */
final class WriteCommand extends NvmCommand {
    @Override
    boolean check(CommandRequest request) {
        if (!checkTransfer(request) || !checkWritable(request)) {
            return false;
        }
        request.expectData(transferBytes(request));
        return true;
    }

    @Override
    void start(CommandRequest request) {
        prepare(request);
        submit(request);
    }

    /** Sets the request's block operation up to write its data. */
    static void prepare(CommandRequest request) {
        long block = ReadWrite.startLba(request.sqe());
        int count = ReadWrite.blockCount(request.sqe());
        request.io().write(block, count, request.data(), request.dataOffset(), writesThrough(request));
    }

    @Override
    void onSuccess(CommandRequest request) {
        countWrite(request);
        request.complete();
    }
}
