package io.nvmeof.target.app.runtime;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.app.config.PortConfig;
import io.nvmeof.target.app.config.ProcessConfig;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.app.runtime.Change.Addition;
import io.nvmeof.target.app.runtime.NewDisks.Place;
import io.nvmeof.target.server.model.DerivedNames;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.server.queue.Port;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.subsystem.Registry;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a target from one model to the next, in three steps: prepare all that can fail, commit on the control loop,
 * and release what was removed. It blocks, so it runs on no loop, and for one caller at a time.
 */
final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger("nvmeof");

    private final Reactor controlLoop;
    private final Registry registry;
    private final Ports ports;
    private final Map<Place, Addition> disks = new HashMap<>();
    private volatile TargetConfig current;
    private boolean admitting;

    Reconciler(Reactor controlLoop, Registry registry, Ports ports, ProcessConfig process) {
        this.controlLoop = controlLoop;
        this.registry = registry;
        this.ports = ports;
        current = TargetConfig.empty(process);
    }

    /** The model, with the names, port numbers and sizes that were found in applying it. Any thread may ask. */
    TargetConfig current() {
        return current;
    }

    List<BlockDevice> devices() {
        return disks.values().stream().map(Addition::device).toList();
    }

    void admitHosts() {
        admitting = true;
        current.ports().forEach(port -> ports.start(port.id()));
    }

    /** Changes nothing if it throws. The message is for the user. */
    void apply(TargetConfig wanted) throws IOException {
        checkPossible(wanted);
        NamespacePlan plan = new NamespacePlan(wanted, disks);
        plan.check();
        List<Port> newPorts = new ArrayList<>();
        NewDisks newDisks = new NewDisks();
        TargetConfig next;
        Map<Place, Addition> additions;
        try {
            next = bind(wanted, newPorts);
            newDisks.open(plan.added(), wanted);
            next = next.withSubsystems(next.subsystems().stream()
                    .map(subsystem -> settle(subsystem, newDisks))
                    .toList());
            additions = describe(next, newDisks);
            // Last, since it cannot be undone.
            grow(next);
        } catch (IOException | RuntimeException failure) {
            newDisks.abandon();
            newPorts.forEach(port -> ports.release(port.id()));
            throw failure;
        }
        commit(next, newPorts, additions);
    }

    /** Takes up the size that something else has given a namespace's image. */
    void adoptSize(String nqn, int nsid) throws IOException {
        NamespaceConfig namespace = current.subsystem(nqn).namespace(nsid);
        long sizeBytes = changeSize(new Place(nqn, nsid), Namespace::adoptSize);
        if (namespace.sizeBytes() != null) {
            current =
                    current.editSubsystem(nqn, old -> old.editNamespace(nsid, _ -> namespace.withSizeBytes(sizeBytes)));
        }
    }

    private void checkPossible(TargetConfig wanted) {
        wanted.requireAccessChosen();
        if (!Objects.equals(wanted.process(), current.process())) {
            throw new IllegalArgumentException("reactors, limits and the API's settings change only with a restart");
        }
        for (PortConfig port : wanted.ports()) {
            PortConfig old = current.findPort(port.id());
            if (old != null && !old.endpoint().equals(port.endpoint())) {
                throw new IllegalArgumentException("port " + port.id() + " cannot move; remove it and add another");
            }
        }
        for (SubsystemConfig subsystem : wanted.subsystems()) {
            SubsystemConfig old = current.findSubsystem(subsystem.nqn());
            if (old != null) {
                subsystem
                        .namespaces()
                        .forEach(namespace -> checkSameDisk(old.findNamespace(namespace.nsid()), namespace));
            }
        }
    }

    private static void checkSameDisk(@Nullable NamespaceConfig old, NamespaceConfig wanted) {
        if (old != null
                && !old.withSizeBytes(wanted.sizeBytes())
                        .withAnaGroup(wanted.anaGroup())
                        .equals(wanted)) {
            throw new IllegalArgumentException("only the size and ANA group of namespace " + wanted.nsid()
                    + " can change; remove it and add another");
        }
    }

    /** Returns the model with the real number of any port that was given as zero. */
    private TargetConfig bind(TargetConfig wanted, List<Port> newPorts) throws IOException {
        TargetConfig numbered = wanted;
        for (PortConfig port : wanted.ports()) {
            if (current.findPort(port.id()) == null) {
                Port bound = ports.bind(port.id(), port.endpoint());
                newPorts.add(bound);
                if (port.endpoint().port() == 0) {
                    Endpoint endpoint =
                            port.endpoint().withPort(bound.endpoint().port());
                    numbered = numbered.editPort(port.id(), _ -> port.withEndpoint(endpoint));
                }
            }
        }
        return numbered;
    }

    /** Fills in what only the open images can tell. */
    private static SubsystemConfig settle(SubsystemConfig subsystem, NewDisks newDisks) {
        List<NamespaceConfig> sized = new ArrayList<>();
        for (NamespaceConfig namespace : subsystem.namespaces()) {
            BlockDevice device = newDisks.get(new Place(subsystem.nqn(), namespace.nsid()));
            sized.add(
                    device == null || namespace.sizeBytes() == null
                            ? namespace
                            : namespace.withSizeBytes(device.geometry().sizeBytes()));
        }
        SubsystemConfig settled = subsystem.withNamespaces(sized);
        if (!subsystem.isNamedByImage()) {
            return settled;
        }
        UUID first = requireNonNull(
                        newDisks.get(new Place(subsystem.nqn(), sized.getFirst().nsid())))
                .identity();
        String nqn = subsystem.nqn().equals(SubsystemConfig.NAMED_BY_IMAGE)
                ? DerivedNames.defaultNqn(first)
                : subsystem.nqn();
        newDisks.rename(subsystem.nqn(), nqn);
        return settled.withName(nqn, DerivedNames.serial(first));
    }

    private Map<Place, Addition> describe(TargetConfig next, NewDisks newDisks) throws IOException {
        Map<Place, Addition> additions = new HashMap<>();
        new NamespacePlan(next, disks)
                .options(place -> requireNonNull(newDisks.get(place)))
                .forEach((place, options) ->
                        additions.put(place, new Addition(requireNonNull(newDisks.get(place)), options)));
        return additions;
    }

    private void grow(TargetConfig next) throws IOException {
        for (Map.Entry<Place, NamespaceConfig> entry :
                NamespacePlan.namespacesOf(next).entrySet()) {
            Addition disk = disks.get(entry.getKey());
            Long sizeBytes = entry.getValue().sizeBytes();
            if (disk != null
                    && sizeBytes != null
                    && sizeBytes != disk.device().geometry().sizeBytes()) {
                changeSize(entry.getKey(), namespace -> namespace.resize(sizeBytes));
            }
        }
    }

    private long changeSize(Place place, Function<Namespace, CompletableFuture<Geometry>> change) throws IOException {
        try {
            return controlLoop
                    .call(() -> change.apply(requireNonNull(
                            requireNonNull(registry.subsystem(place.nqn())).namespace(place.nsid()))))
                    .join()
                    .sizeBytes();
        } catch (CompletionException failure) {
            if (failure.getCause() instanceof IOException refusal) {
                throw refusal;
            }
            throw failure;
        }
    }

    private void commit(TargetConfig next, List<Port> newPorts, Map<Place, Addition> additions) {
        TargetConfig before = current;
        List<Integer> oldPorts = before.ports().stream()
                .map(PortConfig::id)
                .filter(id -> next.findPort(id) == null)
                .toList();
        oldPorts.forEach(ports::stop);
        CompletableFuture<Void> drained =
                controlLoop.call(() -> new Change(before, next, newPorts, additions).commit(registry));
        current = next;
        disks.putAll(additions);
        if (admitting) {
            newPorts.forEach(port -> ports.start(port.id()));
        }
        Set<String> known = Set.copyOf(before.warnings());
        List<String> warnings = admitting ? next.warnings() : next.warningsAtStart();
        warnings.stream().filter(warning -> !known.contains(warning)).forEach(LOG::warn);
        drained.join();
        oldPorts.forEach(ports::release);
        releaseDisks(NamespacePlan.namespacesOf(next).keySet());
    }

    private void releaseDisks(Set<Place> kept) {
        for (Place place : List.copyOf(disks.keySet())) {
            if (!kept.contains(place)) {
                try {
                    requireNonNull(disks.remove(place)).device().close();
                } catch (IOException failure) {
                    LOG.error("a namespace was removed, but its last writes may be lost: {}", failure.getMessage());
                }
            }
        }
    }
}
