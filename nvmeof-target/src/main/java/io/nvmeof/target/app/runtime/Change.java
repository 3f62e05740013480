package io.nvmeof.target.app.runtime;

import static java.util.Objects.requireNonNull;

import io.nvmeof.target.app.config.PortConfig;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.server.model.AnaStates;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.server.queue.Port;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.subsystem.NamespaceOptions;
import io.nvmeof.target.server.subsystem.Registry;
import io.nvmeof.target.server.subsystem.Subsystem;
import io.nvmeof.target.server.volume.Volume;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The part of a step from one model to the next that cannot fail. It runs as one action of the control loop. */
final class Change {
    private final TargetConfig before;
    private final TargetConfig after;
    private final List<Port> newPorts;
    private final Map<Place, Volume> additions;
    private final List<CompletableFuture<?>> draining = new ArrayList<>();

    Change(TargetConfig before, TargetConfig after, List<Port> newPorts, Map<Place, Volume> additions) {
        this.before = before;
        this.after = after;
        this.newPorts = newPorts;
        this.additions = additions;
    }

    /** Completes when nothing uses what was removed. */
    CompletableFuture<Void> commit(Registry registry) {
        commitPorts(registry);
        for (SubsystemConfig old : before.subsystems()) {
            if (after.findSubsystem(old.nqn()) == null) {
                draining.add(registry.removeSubsystem(old.nqn()));
            }
        }
        after.subsystems().forEach(wanted -> commitSubsystem(registry, wanted));
        registry.setReferrals(after.referrals());
        return CompletableFuture.allOf(draining.toArray(CompletableFuture<?>[]::new));
    }

    private void commitPorts(Registry registry) {
        for (PortConfig old : before.ports()) {
            if (after.findPort(old.id()) == null) {
                draining.add(registry.removePort(old.id()));
            }
        }
        newPorts.forEach(registry::addPort);
        for (PortConfig port : after.ports()) {
            registry.setDiscoveryScope(port.id(), port.discovery());
            for (int group = 1; group <= AnaStates.MAX_GROUPS; group++) {
                registry.setAnaState(port.id(), group, port.anaState(group));
            }
        }
    }

    private void commitSubsystem(Registry registry, SubsystemConfig wanted) {
        SubsystemConfig old = before.findSubsystem(wanted.nqn());
        if (old != null && old.equals(wanted) && before.hosts().equals(after.hosts())) {
            return;
        }
        Subsystem subsystem = old == null
                ? registry.addSubsystem(wanted.nqn(), "")
                : requireNonNull(registry.subsystem(wanted.nqn()));
        subsystem.describeAs(wanted);
        draining.add(subsystem.setHosts(wanted.allowAnyHost(), after.rulesOf(wanted)));
        draining.add(subsystem.setPorts(wanted.ports()));
        for (Namespace namespace : subsystem.namespaces()) {
            NamespaceConfig kept = wanted.findNamespace(namespace.id());
            if (kept == null) {
                draining.add(subsystem.removeNamespace(namespace.id()));
            } else {
                namespace.setAnaGroup(kept.anaGroup());
            }
        }
        for (NamespaceConfig namespace : wanted.namespaces()) {
            Volume volume = additions.get(new Place(wanted.nqn(), namespace.nsid()));
            if (volume != null) {
                subsystem.addNamespace(volume, NamespaceOptions.of(namespace, volume.identity()));
            }
        }
    }
}
