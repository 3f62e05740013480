package io.nvmeof.target.app.cli.serve;

import io.nvmeof.target.app.cli.shared.UsageException;
import io.nvmeof.target.app.config.AccessNotChosenException;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.server.model.HostAccess;
import io.nvmeof.target.server.model.SubsystemConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code serve} that say which hosts may connect. */
public final class AccessMixin {
    private static final String OPTIONS =
            "--allow-host NQN for each host (see its /etc/nvme/hostnqn), or --allow-any-host";

    @Option(
            names = "--allow-host",
            paramLabel = "NQN",
            description = "Admits only this host, named as in its /etc/nvme/hostnqn; may be repeated.")
    private List<String> hosts = new ArrayList<>();

    @Option(
            names = "--allow-any-host",
            description = "Admits every host. Beyond loopback, either this or --allow-host is required.")
    private boolean anyHost;

    /**
     * Gives the choice to each subsystem that has made none, and refuses if one is still needed.
     *
     * @param file where the configuration came from, if not from the command line
     */
    public TargetConfig applyTo(TargetConfig config, @Nullable Path file) throws IOException {
        try {
            TargetConfig chosen = anyHost || !hosts.isEmpty() ? UsageException.checked(() -> choose(config)) : config;
            chosen.requireAccessChosen();
            return chosen;
        } catch (AccessNotChosenException open) {
            if (file == null) {
                throw new UsageException(open.withCure("add " + OPTIONS));
            }
            String keys = "give it 'allowed-hosts: [NQN]' or 'allow-any-host: true' in the file, or add ";
            throw new IOException(file + ": " + open.withCure(keys + OPTIONS), open);
        }
    }

    private TargetConfig choose(TargetConfig config) {
        if (!hosts.isEmpty()) {
            requireListHolds(config.subsystems());
        }
        HostAccess access = anyHost ? HostAccess.ANY : HostAccess.LISTED;
        return config.withSubsystems(config.subsystems().stream()
                .map(subsystem ->
                        subsystem.access() == HostAccess.NOT_CHOSEN ? subsystem.withAccess(access, hosts) : subsystem)
                .toList());
    }

    /** Whoever lists hosts must not be left believing in a limit that is not there. */
    private void requireListHolds(List<SubsystemConfig> subsystems) {
        if (anyHost) {
            throw new UsageException("give either --allow-host or --allow-any-host, not both");
        }
        for (SubsystemConfig subsystem : subsystems) {
            if (subsystem.access() == HostAccess.ANY) {
                throw new UsageException("--allow-host cannot limit " + subsystem.label()
                        + ", which the file opens to any host; list its hosts there");
            }
        }
        if (subsystems.stream().noneMatch(subsystem -> subsystem.access() == HostAccess.NOT_CHOSEN)) {
            throw new UsageException("--allow-host is for subsystems that have no rule of their own, and there"
                    + " is none; list the host in the file, or with 'ctl subsystem allow'");
        }
    }
}
