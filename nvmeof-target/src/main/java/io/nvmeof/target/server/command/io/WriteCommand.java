package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Commands.ReadWrite;

/** Write. All its data has arrived before any of it touches the device, so a broken transfer changes nothing. */
public final class WriteCommand extends NvmCommand {
    @Override
    boolean check(Request request, VolumeChannel lane) {
        if (!checkTransfer(request, lane) || !checkWritable(request, lane)) {
            return false;
        }
        request.expectData(transferBytes(request, lane));
        return true;
    }

    @Override
    void start(Request request, VolumeChannel lane) {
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
    void onSuccess(Request request, VolumeChannel lane) {
        countWrite(request, lane);
        finish(request, lane);
    }
}
