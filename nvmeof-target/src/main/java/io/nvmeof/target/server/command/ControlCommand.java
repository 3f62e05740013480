package io.nvmeof.target.server.command;

import java.util.concurrent.CompletableFuture;

/** A command that the control loop carries out at once. */
public abstract class ControlCommand extends WaitingCommand {
    @Override
    protected CompletableFuture<?> start(CommandRequest request) {
        run(request);
        return DONE;
    }

    /** Sets the request's status, result and data. */
    protected abstract void run(CommandRequest request);
}
