package io.nvmeof.target.command;

import io.nvmeof.target.core.Command;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Status;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A command that runs on the control loop, which borrows the request meanwhile. */
abstract class ControlCommand implements Command {
    private static final Logger LOG = LoggerFactory.getLogger(ControlCommand.class);

    @Override
    public boolean admit(Request request) {
        return true;
    }

    @Override
    public final void execute(Request request) {
        Session session = Session.of(request);
        session.registry().loop().execute(() -> {
            try {
                run(session, request);
            } catch (RuntimeException bug) {
                LOG.error("internal error in admin command {}", request.sqe().opcode(), bug);
                request.fail(Status.INTERNAL_ERROR);
            }
            request.completeLater();
        });
    }

    /** Sets the request's status, result and data. */
    abstract void run(Session session, Request request);

    /** The request's data. For a reply it is zeroed first, since a pooled buffer holds other hosts' bytes. */
    static MutableDirectBuffer dataOf(Request request) {
        UnsafeBuffer data = new UnsafeBuffer(request.data().address() + request.dataOffset(), request.dataBytes());
        if (request.sqe().returnsData()) {
            data.setMemory(0, data.capacity(), (byte) 0);
        }
        return data;
    }
}
