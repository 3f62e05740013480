package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.Command;
import io.nvmeof.target.server.command.CommandRequest;

/** Keep Alive. Its arrival is all that counts, so it is answered on the reactor, and nothing can delay it. */
final class KeepAliveCommand implements Command {
    @Override
    public boolean admit(CommandRequest request) {
        return true;
    }

    @Override
    public void execute(CommandRequest request) {
        request.complete();
    }
}
