package io.nvmeof.target.server;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.lab.fault.FaultPlan;
import io.nvmeof.target.server.model.DerivedNames;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.queue.CapsuleProcessor;
import io.nvmeof.target.server.queue.Port;
import io.nvmeof.target.server.queue.QueueQuota;
import io.nvmeof.target.server.subsystem.NamespaceOptions;
import io.nvmeof.target.server.subsystem.Registry;
import io.nvmeof.target.server.subsystem.Subsystem;
import io.nvmeof.target.spec.Endpoint;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/** What all of a target's reactors share. It is made on the control loop. */
public final class ControlPlane {
    private final Registry registry;
    private final CommandSet commands;
    private final QueueQuota quota;
    private final AtomicInteger lastPortId = new AtomicInteger();

    public ControlPlane(Loop loop, Limits limits, Executor blockingWork) {
        registry = new Registry(loop, limits, blockingWork);
        commands = new CommandSet(registry);
        quota = new QueueQuota(limits);
    }

    /** Call it on that reactor. */
    public CapsuleProcessor newProcessor(Loop reactor, int index, int reactorCount) {
        return new CapsuleProcessor(
                reactor, index, registry.limits().forOneOf(reactorCount), quota, commands::handlerFor);
    }

    /** Any thread may call it. */
    Port newPort(Endpoint endpoint) {
        return new Port(lastPortId.incrementAndGet(), endpoint, false);
    }

    /** Call it on the control loop. */
    void announce(Port port) {
        registry.addPort(port);
    }

    /** Call it on the control loop. */
    void addSubsystem(String nqn, List<BlockDevice> devices) {
        if (devices.isEmpty()) {
            throw new IllegalArgumentException("a subsystem needs at least one block device");
        }
        Subsystem subsystem = registry.addSubsystem(
                nqn, DerivedNames.serial(devices.getFirst().identity()));
        for (int i = 0; i < devices.size(); i++) {
            subsystem.addNamespace(devices.get(i), NamespaceOptions.of(i + 1, devices.get(i)));
        }
    }

    public QueueQuota quota() {
        return quota;
    }

    public FaultPlan faults() {
        return commands.faults();
    }

    public Registry registry() {
        return registry;
    }
}
