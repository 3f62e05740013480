package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Sqe;

/** Write Zeroes. No data moves, so the transfer limit does not apply. */
public final class WriteZeroesCommand extends NvmCommand {
    @Override
    boolean check(Request request, VolumeChannel lane) {
        return checkRange(request, lane) && checkWritable(request, lane);
    }

    @Override
    void start(Request request, VolumeChannel lane) {
        Sqe sqe = request.sqe();
        boolean deallocate = ReadWrite.deallocate(sqe);
        request.io()
                .writeZeroes(ReadWrite.startLba(sqe), ReadWrite.blockCount(sqe), deallocate, writesThrough(request));
        submit(request, lane);
    }
}
