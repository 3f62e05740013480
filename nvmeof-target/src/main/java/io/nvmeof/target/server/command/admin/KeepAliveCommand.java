package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.Command;
import io.nvmeof.target.server.queue.Request;

/** Keep Alive. Its arrival is all that counts, so it is answered on the reactor, and nothing can delay it. */
public final class KeepAliveCommand implements Command {
    @Override
    public boolean admit(Request request) {
        return true;
    }

    @Override
    public void execute(Request request) {
        request.complete();
    }
}
