package io.nvmeof.target.app.cli.initiator;

import io.nvmeof.target.app.cli.shared.Converters;
import io.nvmeof.target.app.cli.shared.UsageException;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of every command that reads or writes a namespace. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class NamespaceMixin {
    /** What a command does once it is connected. */
    interface Work<T> {
        T on(Controller controller, Namespace namespace) throws IOException;
    }

    private static final Duration RECONNECT_DELAY = Duration.ofSeconds(1);

    @Option(names = "--nqn", paramLabel = "NQN", description = "The subsystem. Default: the only one discovered.")
    private @Nullable String nqn;

    @Option(names = "--namespace", paramLabel = "NSID", description = "The namespace. Default: the first.")
    private @Nullable Long nsid;

    @Option(
            names = "--offset",
            paramLabel = "SIZE",
            converter = Converters.Size.class,
            description = "Where in the namespace to start. Default: 0.")
    long offsetBytes;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            defaultValue = "30",
            description = "How long a command may take. Default: ${DEFAULT-VALUE}.")
    Duration commandTimeout;

    @Option(
            names = "--reconnect",
            paramLabel = "SECONDS",
            defaultValue = "0",
            description = "How long to try to restore a lost connection. Default: fail at once.")
    Duration reconnectTimeout;

    @Mixin
    HostMixin host;

    HostOptions options() {
        if (nsid != null && (nsid < 1 || nsid > SubsystemConfig.MAX_NAMESPACE_ID)) {
            throw new UsageException("--namespace goes from 1 to " + SubsystemConfig.MAX_NAMESPACE_ID);
        }
        HostOptions options = UsageException.checked(() -> host.options().withCommandTimeout(commandTimeout));
        return reconnectTimeout.isZero() ? options : options.withReconnect(RECONNECT_DELAY, reconnectTimeout);
    }

    /** Stays connected for as long as the work takes. */
    <T> T use(HostOptions options, Work<T> work) throws IOException {
        try (Initiator initiator = host.openInitiator()) {
            Controller controller = host.connect(initiator, nqn, options);
            if (controller.namespaces().isEmpty()) {
                throw new IOException("'" + Printable.of(controller.info().subsystemNqn()) + "' has no namespaces");
            }
            return work.on(
                    controller,
                    nsid == null ? controller.namespaces().getFirst() : controller.namespace(nsid.intValue()));
        }
    }

    static String nameOf(Namespace namespace) {
        return "namespace " + Integer.toUnsignedString(namespace.id());
    }
}
