package io.nvmeof.target.command;

import io.nvmeof.target.control.NamespaceLane;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Sqe;

/** Write Zeroes. No data moves, so the transfer limit does not apply. */
final class WriteZeroesCommand extends NvmCommand {
    @Override
    boolean check(Request request, NamespaceLane lane) {
        return checkRange(request, lane) && checkWritable(request, lane);
    }

    @Override
    void start(Request request, NamespaceLane lane) {
        Sqe sqe = request.sqe();
        boolean deallocate = ReadWrite.deallocate(sqe);
        request.io()
                .writeZeroes(ReadWrite.startLba(sqe), ReadWrite.blockCount(sqe), deallocate, writesThrough(request));
        submit(request, lane);
    }
}
