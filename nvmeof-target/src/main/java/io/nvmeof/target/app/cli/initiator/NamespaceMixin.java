package io.nvmeof.target.app.cli.initiator;

import io.nvmeof.target.app.cli.shared.SecondsConverter;
import io.nvmeof.target.app.cli.shared.SizeConverter;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that reads or writes a namespace. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class NamespaceMixin {
    private static final Duration RECONNECT_DELAY = Duration.ofSeconds(1);

    @Option(names = "--nqn", paramLabel = "NQN", description = "The subsystem. Default: the only one discovered.")
    @Nullable
    String nqn;

    @Option(names = "--namespace", paramLabel = "NSID", description = "The namespace. Default: the first.")
    @Nullable
    Integer nsid;

    @Option(
            names = "--offset",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "Where in the namespace to start. Default: 0.")
    long offsetBytes;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            defaultValue = "30",
            converter = SecondsConverter.class,
            description = "How long a command may take. Default: ${DEFAULT-VALUE}.")
    Duration commandTimeout;

    @Option(
            names = "--reconnect",
            paramLabel = "SECONDS",
            defaultValue = "0",
            converter = SecondsConverter.class,
            description = "How long to try to restore a lost connection. Default: fail at once.")
    Duration reconnectTimeout;

    HostOptions options(HostMixin host) {
        HostOptions options = host.checked(() -> host.options().withCommandTimeout(commandTimeout));
        return reconnectTimeout.isZero() ? options : options.withReconnect(RECONNECT_DELAY, reconnectTimeout);
    }

    Namespace choose(Controller controller) throws IOException {
        if (controller.namespaces().isEmpty()) {
            throw new IOException("'" + Printable.of(controller.info().subsystemNqn()) + "' has no namespaces");
        }
        return controller.namespace(
                nsid == null ? controller.namespaces().getFirst().id() : nsid);
    }
}
