package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Sqe;

/** Write Zeroes. No data moves, so the transfer limit does not apply. */
final class WriteZeroesCommand extends NvmCommand {
    @Override
    boolean check(CommandRequest request) {
        return checkRange(request) && checkWritable(request);
    }

    @Override
    void start(CommandRequest request) {
        Sqe sqe = request.sqe();
        boolean deallocate = ReadWrite.deallocate(sqe);
        request.io()
                .writeZeroes(ReadWrite.startLba(sqe), ReadWrite.blockCount(sqe), deallocate, writesThrough(request));
        submit(request);
    }
}
