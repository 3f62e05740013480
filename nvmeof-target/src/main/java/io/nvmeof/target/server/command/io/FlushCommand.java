package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.volume.VolumeChannel;

/** Flush. */
public final class FlushCommand extends NvmCommand {
    @Override
    boolean check(Request request, VolumeChannel lane) {
        return true;
    }

    @Override
    void start(Request request, VolumeChannel lane) {
        request.io().flush();
        submit(request, lane);
    }
}
