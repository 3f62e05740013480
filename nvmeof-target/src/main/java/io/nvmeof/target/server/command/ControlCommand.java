package io.nvmeof.target.server.command;

import io.nvmeof.target.server.queue.Request;
import java.util.concurrent.CompletableFuture;

/** A command that the control loop carries out at once. */
public abstract class ControlCommand extends WaitingCommand {
    @Override
    public boolean admit(Request request) {
        return true;
    }

    @Override
    protected CompletableFuture<?> start(Session session, Request request) {
        run(session, request);
        return DONE;
    }

    /** Sets the request's status, result and data. */
    protected abstract void run(Session session, Request request);
}
