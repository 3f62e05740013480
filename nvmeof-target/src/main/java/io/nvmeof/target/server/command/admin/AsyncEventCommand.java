package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.Command;
import io.nvmeof.target.server.command.Session;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.spec.Status;

/** Asynchronous Event Request, which completes when there is something to tell. */
public final class AsyncEventCommand implements Command {
    @Override
    public boolean admit(Request request) {
        return true;
    }

    @Override
    public void execute(Request request) {
        Session session = Session.of(request);
        session.registry().loop().execute(() -> {
            Controller controller = session.controller();
            // The controller may have been reset or ended on the way here, and would then never let go.
            if (!controller.isReady()) {
                request.refuse(Status.COMMAND_SEQUENCE_ERROR, Request.NO_FIELD);
                request.completeLater();
            } else if (!controller.events().hold(request)) {
                request.refuse(Status.ASYNC_EVENT_LIMIT_EXCEEDED, Request.NO_FIELD);
                request.completeLater();
            }
        });
    }
}
