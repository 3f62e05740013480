package io.nvmeof.target.command;

import io.nvmeof.target.core.Request;
import java.util.concurrent.CompletableFuture;

/** A command that the control loop carries out at once. */
abstract class ControlCommand extends WaitingCommand {
    @Override
    public boolean admit(Request request) {
        return true;
    }

    @Override
    CompletableFuture<?> start(Session session, Request request) {
        run(session, request);
        return DONE;
    }

    /** Sets the request's status, result and data. */
    abstract void run(Session session, Request request);
}
