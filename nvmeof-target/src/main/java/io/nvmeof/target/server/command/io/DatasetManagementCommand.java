package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Commands.Dsm;
import io.nvmeof.target.spec.Status;

/** Dataset Management. It deallocates range by range, once all have been found valid; other attributes are hints. */
public final class DatasetManagementCommand extends NvmCommand {

    @Override
    boolean check(Request request, VolumeChannel lane) {
        request.expectData(Dsm.rangeCount(request.sqe()) * Dsm.RANGE_BYTES);
        // Linux offers room for 256 ranges, however few it uses.
        request.acceptLongerSgl();
        return !Dsm.deallocate(request.sqe()) || checkWritable(request, lane);
    }

    @Override
    void start(Request request, VolumeChannel lane) {
        for (int range = 0; range < Dsm.rangeCount(request.sqe()); range++) {
            if (!lane.geometry().contains(startOf(request, range), lengthOf(request, range))) {
                request.refuse(Status.LBA_OUT_OF_RANGE, Request.NO_FIELD);
                finish(request, lane);
                return;
            }
        }
        onSuccess(request, lane);
    }

    @Override
    void onSuccess(Request request, VolumeChannel lane) {
        int step = request.nextStep();
        int ranges = Dsm.rangeCount(request.sqe());
        int steps = usesWriteCache(request) ? ranges : ranges + 1;
        if (step >= steps || !Dsm.deallocate(request.sqe())) {
            finish(request, lane);
            return;
        }
        if (step < ranges) {
            request.io().deallocate(startOf(request, step), lengthOf(request, step));
        } else {
            request.io().flush();
        }
        submit(request, lane);
    }

    private static long startOf(Request request, int range) {
        return Dsm.rangeStartLba(request.data(), request.dataOffset(), range);
    }

    private static long lengthOf(Request request, int range) {
        return Dsm.rangeBlockCount(request.data(), request.dataOffset(), range);
    }
}
