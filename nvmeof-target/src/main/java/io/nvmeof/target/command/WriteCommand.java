package io.nvmeof.target.command;

import io.nvmeof.target.control.NamespaceLane;
import io.nvmeof.target.control.Statistic;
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
        long block = ReadWrite.startLba(request.sqe());
        int count = ReadWrite.blockCount(request.sqe());
        request.io().write(block, count, request.data(), request.dataOffset(), writesThrough(request));
        submit(request, lane);
    }

    @Override
    void onSuccess(Request request, NamespaceLane lane) {
        lane.count(Statistic.WRITE_COMMANDS, 1);
        lane.count(Statistic.BYTES_WRITTEN, request.dataBytes());
        finish(request, lane);
    }
}
