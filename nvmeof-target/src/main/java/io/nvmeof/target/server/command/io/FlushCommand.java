package io.nvmeof.target.server.command.io;

import io.nvmeof.target.server.command.CommandRequest;

/** Flush. */
final class FlushCommand extends NvmCommand {
    @Override
    boolean check(CommandRequest request) {
        return true;
    }

    @Override
    void start(CommandRequest request) {
        request.io().flush();
        submit(request);
    }
}
