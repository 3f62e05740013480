package io.nvmeof.target.runtime;

import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.config.NamespaceConfig;
import io.nvmeof.target.config.SubsystemConfig;
import io.nvmeof.target.config.TargetConfig;
import io.nvmeof.target.control.ControllerSnapshot;
import io.nvmeof.target.control.Namespace;
import io.nvmeof.target.control.Registry;
import io.nvmeof.target.control.Subsystem;
import io.nvmeof.target.core.CommandMeter;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.transport.rdma.QueuePairSnapshot;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/**
 * A {@link Target} as {@code serve}, the API and the builder see it: made from a model, and changed by editing that.
 * Its methods block, so keep them off a loop. Any other thread may call them.
 */
public final class ManagedTarget implements AutoCloseable {
    /** A namespace that is being served, and how it was configured. */
    public record Served(String nqn, NamespaceConfig config, Namespace namespace) {}

    private static final Duration HEALTH_TIMEOUT = Duration.ofSeconds(3);

    private final Target target;

    private ManagedTarget(Target target) {
        this.target = target;
    }

    /**
     * Binds the ports and opens or creates the images, but admits no host yet.
     *
     * @throws IOException with a message for the user; nothing has then been created
     */
    public static ManagedTarget open(TargetConfig config) throws IOException {
        return open(config, LinkWrapper.NONE);
    }

    /** The same, with something in front of every RoCEv2 socket, including those of ports that are added later. */
    public static ManagedTarget open(TargetConfig config, LinkWrapper wrapper) throws IOException {
        return new ManagedTarget(Target.open(config, wrapper));
    }

    /** Checks the images, their names and their reservations as {@link #open} would, but creates and binds nothing. */
    public static void check(TargetConfig config) throws IOException {
        new NamespacePlan(config, Map.of()).check();
    }

    public Target target() {
        return target;
    }

    public TargetConfig config() {
        return target.config();
    }

    /** Applies an edit of the model, and returns the result. Changes nothing if it throws. */
    public TargetConfig update(UnaryOperator<TargetConfig> edit) throws IOException {
        return target.reconcile(reconciler -> reconciler.apply(edit.apply(reconciler.current())));
    }

    /** Takes up the size that something else has given a namespace's image, and tells the hosts. */
    public void adoptSize(String nqn, int nsid) throws IOException {
        target.reconcile(reconciler -> reconciler.adoptSize(nqn, nsid));
    }

    public List<Served> namespaces() {
        TargetConfig config = config();
        return target.onControlLoop(registry -> {
            List<Served> served = new ArrayList<>();
            for (SubsystemConfig wanted : config.subsystems()) {
                Subsystem subsystem = registry.subsystem(wanted.nqn());
                for (NamespaceConfig entry : wanted.namespaces()) {
                    // It is missing if a change has just removed it.
                    Namespace namespace = subsystem == null ? null : subsystem.namespace(entry.nsid());
                    if (namespace != null) {
                        served.add(new Served(wanted.nqn(), entry, namespace));
                    }
                }
            }
            return served;
        });
    }

    public List<ControllerSnapshot> controllers() {
        return target.onControlLoop(Registry::controllers);
    }

    /** Empty for a queue of another transport. */
    public Optional<QueuePairSnapshot> queuePairOf(ControllerSnapshot.Queue queue) {
        return target.workers().get(queue.reactor()).reactor().call(() -> QueuePairSnapshot.of(queue.transport()));
    }

    /** Drops the controllers that match, waits for their commands, and returns how many there were. */
    public int disconnect(Predicate<ControllerSnapshot> chosen) {
        List<CompletableFuture<Void>> drained = target.onControlLoop(registry -> registry.controllers().stream()
                .filter(chosen)
                .map(controller -> registry.disconnect(controller.subsystemNqn(), controller.id()))
                .toList());
        drained.forEach(CompletableFuture::join);
        return drained.size();
    }

    /** Adds up one figure of every reactor's meter. */
    public long sumOfMeters(ToLongFunction<CommandMeter> figure) {
        return target.workers().stream()
                .map(worker -> worker.processor().meter())
                .mapToLong(figure)
                .sum();
    }

    /** For each RDMA address, as an endpoint with port number zero, the counters of its devices. */
    public Map<Endpoint, List<Counters>> rdmaCounters() {
        return target.rdmaCounters();
    }

    /** Whether the control loop and every reactor take a turn within a few seconds. */
    public boolean isResponsive() throws InterruptedException {
        List<Reactor> loops = target.loops();
        CountDownLatch answered = new CountDownLatch(loops.size());
        loops.forEach(loop -> loop.execute(answered::countDown));
        return answered.await(HEALTH_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
    }

    @Override
    public void close() throws IOException {
        target.close();
    }
}
