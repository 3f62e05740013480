package io.nvmeof.target.runtime;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.capture.Capture;
import io.nvmeof.target.capture.writer.Recordings;
import io.nvmeof.target.config.ProcessConfig;
import io.nvmeof.target.config.TargetConfig;
import io.nvmeof.target.control.Registry;
import io.nvmeof.target.core.CapsuleProcessor;
import io.nvmeof.target.core.Port;
import io.nvmeof.target.fault.Faults;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A target's threads and sockets, which {@link ManagedTarget} opens. It admits hosts only once it is started: a host
 * that is reconnecting must never find the target listening without its subsystem, or it gives up for good.
 */
public final class Target implements AutoCloseable {
    /** Where a device from {@link #newInProcessHost} reaches the target. */
    public static final Endpoint IN_PROCESS = InProcessNetwork.ENDPOINT;

    private final Reactor controlLoop = Reactor.start("nvmeof-control", Duration.ZERO);
    private final ControlPlane control;
    private final List<Worker> workers = new ArrayList<>();
    private final Recordings recordings = new Recordings();
    private final Ports ports;
    private final Reconciler reconciler;
    private final List<BlockDevice> devices = new ArrayList<>();
    private @Nullable InProcessNetwork inProcess;
    private boolean started;
    private boolean closed;

    /** One step of the reconciler. */
    interface Step {
        void take(Reconciler reconciler) throws IOException;
    }

    private Target(ProcessConfig process, LinkWrapper wrapper) {
        Executor blockingWork = Thread.ofPlatform().name("nvmeof-control-io").daemon()::start;
        control = controlLoop.call(() -> new ControlPlane(controlLoop, process.limits(), blockingWork));
        for (int i = 0; i < process.reactors(); i++) {
            int index = i;
            Reactor reactor = Reactor.start("nvmeof-reactor-" + index);
            CapsuleProcessor processor = reactor.call(() -> control.newProcessor(reactor, index));
            recordings.addProducer(reactor);
            reactor.await(() -> processor.setObserver(recordings));
            workers.add(new Worker(reactor, processor, control.faults()));
        }
        control.faults().observeHits(recordings::onFault);
        ports = new Ports(workers, process.udp(), wrapper, recordings);
        reconciler = new Reconciler(controlLoop, control.registry(), ports, process);
    }

    /** Starting up is a change like any other, from the empty model. */
    static Target open(TargetConfig config, LinkWrapper wrapper) throws IOException {
        Target target = new Target(config.process(), wrapper);
        try {
            config.faults().forEach(target.faults()::add);
            target.reconcile(reconciler -> reconciler.apply(config));
            return target;
        } catch (IOException | RuntimeException failure) {
            target.close();
            throw failure;
        }
    }

    /** Offers devices that the model cannot describe, so the API does not show them. The target closes them. */
    public synchronized void addSubsystem(String nqn, List<BlockDevice> namespaces) {
        controlLoop.await(() -> control.addSubsystem(nqn, namespaces));
        devices.addAll(namespaces);
    }

    public Faults faults() {
        return control.faults();
    }

    /** Admits hosts from now on. */
    public synchronized void start() {
        if (started || closed) {
            throw new IllegalStateException("a target starts only once");
        }
        started = true;
        reconciler.admitHosts();
    }

    /** Where hosts reach the subsystems, with the real number for any port that was given as zero. */
    public synchronized List<Endpoint> endpoints() {
        return ports.all().stream().map(Port::endpoint).toList();
    }

    /** Records every port's packets as pcapng. */
    public Capture capture() {
        return recordings.packets();
    }

    /** Records each command, with its time in each stage, as a line of JSON. */
    public Capture trace() {
        return recordings.commands();
    }

    /**
     * Makes an RDMA device on the first reactor, from which an initiator reaches {@link #IN_PROCESS} with no socket.
     * Close that initiator before the target.
     */
    public synchronized ConnectionManager newInProcessHost() {
        if (!started || closed) {
            throw new IllegalStateException("the target is not running");
        }
        if (inProcess == null) {
            inProcess = new InProcessNetwork(workers.getFirst(), recordings);
        }
        return inProcess.newHost();
    }

    /**
     * Disconnects every host, waits for their commands, then flushes and closes the devices.
     *
     * @throws IOException if written data may not have reached the storage
     */
    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        ports.all().forEach(port -> ports.stop(port.id()));
        if (inProcess != null) {
            inProcess.stop();
        }
        for (Worker worker : workers) {
            worker.reactor().call(worker.processor()::close).join();
        }
        ports.all().forEach(port -> ports.release(port.id()));
        if (inProcess != null) {
            inProcess.close();
        }
        // The control loop and the reactors post to each other, so both must have nothing left to say.
        controlLoop.await(() -> {});
        workers.forEach(worker -> worker.reactor().close());
        controlLoop.close();
        recordings.close();
        devices.addAll(reconciler.devices());
        NewDisks.closeAll(devices);
    }

    /** Returns the model that the step leaves. */
    synchronized TargetConfig reconcile(Step step) throws IOException {
        if (closed) {
            throw new IOException("the target has stopped");
        }
        step.take(reconciler);
        return reconciler.current();
    }

    TargetConfig config() {
        return reconciler.current();
    }

    <T> T onControlLoop(Function<Registry, T> action) {
        return controlLoop.call(() -> action.apply(control.registry()));
    }

    List<Worker> workers() {
        return workers;
    }

    List<Reactor> loops() {
        return Stream.concat(Stream.of(controlLoop), workers.stream().map(Worker::reactor))
                .toList();
    }

    Map<Endpoint, List<Counters>> rdmaCounters() {
        return ports.rdmaCounters();
    }
}
