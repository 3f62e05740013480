package io.nvmeof.target.command;

import io.nvmeof.target.control.NamespaceLane;
import io.nvmeof.target.core.Request;

/** Flush. */
final class FlushCommand extends NvmCommand {
    @Override
    boolean check(Request request, NamespaceLane lane) {
        return true;
    }

    @Override
    void start(Request request, NamespaceLane lane) {
        request.io().flush();
        submit(request, lane);
    }
}
