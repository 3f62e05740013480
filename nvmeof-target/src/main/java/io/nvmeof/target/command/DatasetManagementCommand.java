package io.nvmeof.target.command;

import io.nvmeof.target.control.NamespaceLane;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Commands.Dsm;
import io.nvmeof.target.spec.Status;

/** Dataset Management. It deallocates range by range, once all have been found valid; other attributes are hints. */
final class DatasetManagementCommand extends NvmCommand {

    @Override
    boolean check(Request request, NamespaceLane lane) {
        request.expectData(Dsm.rangeCount(request.sqe()) * Dsm.RANGE_BYTES);
        // Linux offers room for 256 ranges, however few it uses.
        request.acceptLongerSgl();
        return !Dsm.deallocate(request.sqe()) || checkWritable(request, lane);
    }

    @Override
    void start(Request request, NamespaceLane lane) {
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
    void onSuccess(Request request, NamespaceLane lane) {
        int range = request.nextStep();
        if (range == Dsm.rangeCount(request.sqe()) || !Dsm.deallocate(request.sqe())) {
            finish(request, lane);
            return;
        }
        request.io().deallocate(startOf(request, range), lengthOf(request, range));
        submit(request, lane);
    }

    private static long startOf(Request request, int range) {
        return Dsm.rangeStartLba(request.data(), request.dataOffset(), range);
    }

    private static long lengthOf(Request request, int range) {
        return Dsm.rangeBlockCount(request.data(), request.dataOffset(), range);
    }
}
