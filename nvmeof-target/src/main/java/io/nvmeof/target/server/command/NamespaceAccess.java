package io.nvmeof.target.server.command;

import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.reservation.ReservationState;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import org.jspecify.annotations.Nullable;

/** Finds a command's namespace, and checks that the command may use it. */
public final class NamespaceAccess {
    private NamespaceAccess() {}

    /**
     * Checks what may change while a command waits, so call it just before the command touches the namespace. Returns
     * false after failing the request. Any thread may call it.
     */
    public static boolean check(Request request, Namespace namespace) {
        if (namespace.isRemoved()) {
            return request.refuse(Status.INVALID_NAMESPACE, Sqe.NSID);
        }
        Session session = Session.of(request);
        Controller controller = session.controller();
        int pathStatus = controller.anaStates().of(namespace.anaGroup()).status();
        if (pathStatus != Status.SUCCESS) {
            // Without Do Not Retry, so that the host tries another path.
            request.fail(pathStatus);
            return false;
        }
        ReservationState reservations = namespace.reservations();
        return reservations.type() == null
                || reservations.permits(controller.host().id(), session.accessOf(request))
                || request.refuse(Status.RESERVATION_CONFLICT, Request.NO_FIELD);
    }

    /** The namespace that the command names, if it may go ahead; otherwise null after failing the request. */
    public static @Nullable Namespace find(Request request) {
        Namespace namespace = findUnchecked(request);
        return namespace != null && check(request, namespace) ? namespace : null;
    }

    /** The namespace that the command named when it arrived, or null after refusing the request. */
    public static @Nullable Namespace findUnchecked(Request request) {
        Namespace namespace = Session.of(request)
                .controller()
                .subsystem()
                .namespace(request.sqe().nsid());
        if (namespace == null || !namespace.existedIn(request.epoch())) {
            request.refuse(Status.INVALID_NAMESPACE, Sqe.NSID);
            return null;
        }
        return namespace;
    }
}
