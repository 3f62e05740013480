package io.nvmeof.target.command;

import io.nvmeof.target.core.Command;
import io.nvmeof.target.core.Request;

/** Keep Alive. Its arrival is all that counts, so it is answered on the reactor, and nothing can delay it. */
final class KeepAliveCommand implements Command {
    @Override
    public boolean admit(Request request) {
        return true;
    }

    @Override
    public void execute(Request request) {
        request.complete();
    }
}
