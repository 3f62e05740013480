package io.nvmeof.target.app.runtime;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.app.config.PortConfig;
import io.nvmeof.target.app.config.ProcessConfig;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.server.model.DerivedNames;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.server.queue.Port;
import io.nvmeof.target.server.subsystem.Registry;
import io.nvmeof.target.server.subsystem.Subsystem;
import io.nvmeof.target.server.volume.Volume;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a target from one model to the next, in three steps: prepare all that can fail, commit on the control loop,
 * and release what was removed. It blocks, so it belongs to a thread of its own.
 */
final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger("nvmeof");

    private final Reactor controlLoop;
    private final Registry registry;
    private final Ports ports;
    private final Editor editor;
    private final Map<Place, Volume> volumes = new HashMap<>();
    private volatile TargetConfig current;
    private boolean admitting;

    Reconciler(Reactor controlLoop, Registry registry, Ports ports, ProcessConfig process, Editor editor) {
        this.editor = editor;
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
        return volumes.values().stream().map(Volume::device).toList();
    }

    Volume volume(Place place) {
        return requireNonNull(volumes.get(place));
    }

    /** Notes a namespace's new volume, or the new size of its old one. */
    void setVolume(Place place, Volume volume) {
        volumes.put(place, volume);
        long sizeBytes = volume.geometry().sizeBytes();
        UnaryOperator<NamespaceConfig> sized = old -> old.sizeBytes() == null ? old : old.withSizeBytes(sizeBytes);
        current = current.editSubsystem(place.nqn(), old -> old.editNamespace(place.nsid(), sized));
    }

    /** For a namespace that hosts no longer see, and whose device is closed. */
    void forget(Place place) {
        volumes.remove(place);
        current = current.editSubsystem(place.nqn(), old -> old.minusNamespace(place.nsid()));
    }

    void admitHosts() {
        admitting = true;
        current.ports().forEach(port -> ports.start(port.id()));
    }

    /** If it throws, it has changed nothing but perhaps grown some disks. The message is for the user. */
    void apply(TargetConfig wanted) throws IOException {
        checkPossible(wanted);
        NewVolumes newVolumes = new NewVolumes(wanted, volumes);
        newVolumes.check();
        List<Port> newPorts = new ArrayList<>();
        TargetConfig next;
        Map<Place, Volume> additions;
        try {
            TargetConfig bound = bind(wanted, newPorts);
            additions = newVolumes.open(registry.volumes());
            next = bound.withSubsystems(bound.subsystems().stream()
                    .map(subsystem -> settle(subsystem, additions))
                    .toList());
            // Last, since it cannot be undone.
            grow(next);
        } catch (IOException | RuntimeException failure) {
            newVolumes.abandon();
            newPorts.forEach(port -> ports.release(port.id()));
            throw failure;
        }
        commit(next, newPorts, additions);
    }

    private void checkPossible(TargetConfig wanted) {
        wanted.requireAccessChosen();
        if (!wanted.process().meansSameAs(current.process())) {
            throw new IllegalArgumentException(
                    "reactors, limits, the fabric and the API's settings change only with a restart");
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
            throw new IllegalArgumentException("only the size and ANA group of namespace "
                    + Integer.toUnsignedString(wanted.nsid()) + " can change; remove it and add another");
        }
    }

    /** Returns the model with the real place of each port that asked for any free one. */
    private TargetConfig bind(TargetConfig wanted, List<Port> newPorts) throws IOException {
        TargetConfig numbered = wanted;
        for (PortConfig port : wanted.ports()) {
            if (current.findPort(port.id()) == null) {
                Port bound = ports.bind(port.id(), port.endpoint());
                newPorts.add(bound);
                if (port.endpoint().port() == 0) {
                    numbered = numbered.editPort(port.id(), _ -> port.withEndpoint(bound.endpoint()));
                }
            }
        }
        return numbered;
    }

    /** Fills in what only the open images can tell. A subsystem's volumes follow it to a name that it takes from them. */
    private static SubsystemConfig settle(SubsystemConfig subsystem, Map<Place, Volume> additions) {
        List<NamespaceConfig> sized = new ArrayList<>();
        for (NamespaceConfig namespace : subsystem.namespaces()) {
            Volume volume = additions.get(new Place(subsystem.nqn(), namespace.nsid()));
            if (volume != null && namespace.sizeBytes() != null) {
                sized.add(namespace.withSizeBytes(volume.geometry().sizeBytes()));
            } else {
                sized.add(namespace);
            }
        }
        SubsystemConfig settled = subsystem.withNamespaces(sized);
        if (!subsystem.isNamedByImage()) {
            return settled;
        }
        UUID first = requireNonNull(additions.get(
                        new Place(subsystem.nqn(), sized.getFirst().nsid())))
                .identity();
        String nqn = subsystem.nqn().equals(SubsystemConfig.NAMED_BY_IMAGE)
                ? DerivedNames.defaultNqn(first)
                : subsystem.nqn();
        for (NamespaceConfig namespace : sized) {
            Volume volume = requireNonNull(additions.remove(new Place(subsystem.nqn(), namespace.nsid())));
            additions.put(new Place(nqn, namespace.nsid()), volume);
        }
        return settled.withName(nqn, DerivedNames.serial(first));
    }

    private void grow(TargetConfig next) throws IOException {
        for (Map.Entry<Place, NamespaceConfig> entry : Place.allIn(next).entrySet()) {
            Volume volume = volumes.get(entry.getKey());
            Long sizeBytes = entry.getValue().sizeBytes();
            if (volume != null
                    && sizeBytes != null
                    && sizeBytes != volume.geometry().sizeBytes()) {
                resize(entry.getKey(), sizeBytes);
            }
        }
    }

    /** For null, takes up the image's own size. Returns the new size, which stays in the model even if the edit fails. */
    long resize(Place place, @Nullable Long sizeBytes) throws IOException {
        int nsid = current.subsystem(place.nqn()).namespace(place.nsid()).nsid();
        CompletableFuture<Void> resized = controlLoop.call(() -> {
            Subsystem subsystem = requireNonNull(registry.subsystem(place.nqn()));
            return requireNonNull(subsystem.namespace(nsid)).resize(sizeBytes);
        });
        editor.awaitLoops(resized);
        setVolume(place, volume(place));
        return volume(place).geometry().sizeBytes();
    }

    private void commit(TargetConfig next, List<Port> newPorts, Map<Place, Volume> additions) throws IOException {
        TargetConfig before = current;
        List<Integer> oldPorts = before.ports().stream()
                .map(PortConfig::id)
                .filter(id -> next.findPort(id) == null)
                .toList();
        oldPorts.forEach(ports::stop);
        CompletableFuture<Void> drained =
                controlLoop.call(() -> new Change(before, next, newPorts, additions).commit(registry));
        current = next;
        volumes.putAll(additions);
        if (admitting) {
            newPorts.forEach(port -> ports.start(port.id()));
        }
        Set<String> known = Set.copyOf(before.warnings());
        List<String> warnings = admitting ? next.warnings() : next.warningsAtStart();
        warnings.stream().filter(warning -> !known.contains(warning)).forEach(LOG::warn);
        editor.awaitLoops(drained);
        oldPorts.forEach(ports::release);
        closeVolumesBesides(Place.allIn(next).keySet());
    }

    private void closeVolumesBesides(Set<Place> kept) {
        for (Place place : List.copyOf(volumes.keySet())) {
            if (!kept.contains(place)) {
                try {
                    requireNonNull(volumes.remove(place)).device().close();
                } catch (IOException failure) {
                    LOG.error("a namespace was removed, but its last writes may be lost: {}", failure.getMessage());
                }
            }
        }
    }
}
