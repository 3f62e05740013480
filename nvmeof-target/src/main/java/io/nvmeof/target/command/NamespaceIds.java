package io.nvmeof.target.command;

import io.nvmeof.target.control.Namespace;
import io.nvmeof.target.control.Subsystem;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import org.jspecify.annotations.Nullable;

/** The one answer to a command that names a namespace which is not there. */
final class NamespaceIds {
    private NamespaceIds() {}

    /** The namespace that the command names, or null after refusing the request. */
    static @Nullable Namespace find(Request request, Subsystem subsystem) {
        Namespace namespace = subsystem.namespace(request.sqe().nsid());
        if (namespace == null) {
            request.refuse(Status.INVALID_NAMESPACE, Sqe.NSID);
        }
        return namespace;
    }
}
