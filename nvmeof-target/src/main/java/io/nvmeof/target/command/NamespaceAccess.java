package io.nvmeof.target.command;

import io.nvmeof.target.control.Controller;
import io.nvmeof.target.control.Namespace;
import io.nvmeof.target.control.ReservationState;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import org.jspecify.annotations.Nullable;

/** Finds a command's namespace, and checks that the command may use it. */
final class NamespaceAccess {
    private NamespaceAccess() {}

    /**
     * Checks what may change while a command waits, so call it just before the command touches the namespace. Returns
     * false after failing the request. Any thread may call it.
     */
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
        Namespace namespace = findUnchecked(request);
        return namespace != null && check(request, namespace) ? namespace : null;
    }

    /** The namespace that the command named when it arrived, or null after refusing the request. */
    static @Nullable Namespace findUnchecked(Request request) {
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
