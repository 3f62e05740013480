package io.nvmeof.target.command;

import io.nvmeof.target.control.Controller;
import io.nvmeof.target.control.Namespace;
import io.nvmeof.target.control.ReservationState;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import org.jspecify.annotations.Nullable;

/** What may change while a command waits, and so is checked just before it touches its namespace. */
final class NamespaceAccess {
    private NamespaceAccess() {}

    /** Returns false after failing the request. Any thread may call it. */
    static boolean check(Request request, Namespace namespace) {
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
    static @Nullable Namespace find(Request request) {
        Namespace namespace =
                NamespaceIds.find(request, Session.of(request).controller().subsystem());
        return namespace != null && check(request, namespace) ? namespace : null;
    }
}
