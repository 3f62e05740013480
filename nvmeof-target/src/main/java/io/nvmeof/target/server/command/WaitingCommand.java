package io.nvmeof.target.server.command;

import io.nvmeof.target.server.queue.PeerLog;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.spec.Status;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A command that runs on the control loop and may wait there. The loop borrows the request meanwhile. */
public abstract class WaitingCommand implements Command {
    public static final CompletableFuture<?> DONE = CompletableFuture.allOf();

    @Override
    public final void execute(Request request) {
        Session session = Session.of(request);
        session.registry().loop().execute(() -> {
            var _ = DONE.thenCompose(_ -> start(session, request)).whenComplete((_, bug) -> {
                if (bug != null) {
                    PeerLog.error("internal error in command " + request.sqe().opcode(), bug);
                    request.fail(Status.INTERNAL_ERROR);
                }
                request.completeLater();
            });
        });
    }

    /** Sets the request's status, result and data by the time that the future completes. */
    protected abstract CompletableFuture<?> start(Session session, Request request);

    /**
     * For a command that is about to wait its turn. The result tells whether its connection has ended since, or its
     * controller has been reset. It must then change nothing, since its host has moved on.
     */
    protected static BooleanSupplier watchForAbandonment(Request request) {
        Controller controller = Session.of(request).controller();
        int resetCount = controller.resetCount();
        return () -> !request.queue().isAnswering() || controller.resetCount() != resetCount;
    }

    /** The request's data. For a reply it is zeroed first, since a pooled buffer holds other hosts' bytes. */
    public static MutableDirectBuffer dataOf(Request request) {
        UnsafeBuffer data = new UnsafeBuffer(request.data().address() + request.dataOffset(), request.dataBytes());
        if (request.sqe().returnsData()) {
            data.setMemory(0, data.capacity(), (byte) 0);
        }
        return data;
    }

    protected static void replyWithZeros(Request request) {
        dataOf(request);
    }
}
