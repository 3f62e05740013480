package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.spec.Commands.Dsm;
import io.nvmeof.target.spec.Status;

/** Dataset Management. It deallocates range by range, once all have been found valid; other attributes are hints. */
final class DatasetManagementCommand extends NvmCommand {
    @Override
    boolean check(CommandRequest request) {
        request.expectData(Dsm.rangeCount(request.sqe()) * Dsm.RANGE_BYTES);
        // Linux offers room for 256 ranges, however few it uses.
        request.acceptLongerSgl();
        return !Dsm.deallocate(request.sqe()) || checkWritable(request);
    }

    @Override
    void start(CommandRequest request) {
        for (int range = 0; range < Dsm.rangeCount(request.sqe()); range++) {
            if (!request.geometry().contains(startOf(request, range), lengthOf(request, range))) {
                request.refuse(Status.LBA_OUT_OF_RANGE);
                request.complete();
                return;
            }
        }
        onSuccess(request);
    }

    @Override
    void onSuccess(CommandRequest request) {
        int range = request.nextPiece();
        int ranges = Dsm.deallocate(request.sqe()) ? Dsm.rangeCount(request.sqe()) : 0;
        if (range < ranges) {
            request.io().deallocate(startOf(request, range), lengthOf(request, range));
            submit(request);
        } else if (range == ranges && ranges > 0 && !usesWriteCache(request)) {
            request.io().flush();
            submit(request);
        } else {
            request.complete();
        }
    }

    private static long startOf(CommandRequest request, int range) {
        return Dsm.rangeStartLba(request.data(), request.dataOffset(), range);
    }

    private static long lengthOf(CommandRequest request, int range) {
        return Dsm.rangeBlockCount(request.data(), request.dataOffset(), range);
    }
}
